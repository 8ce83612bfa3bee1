python -c "import numpy as n; x = n.float32([1, 2, 3]); n.save('x', x); n.savez('xy', x=x, y=x + 30)"

ingot compile model.onnxtxt -o out/libshift.so --name shift --emit shared --cpu native \
  --dim n=1..8 --shape x=n --outputs y --weights external --precision f32 --werror \
  --max-ram 64K --depfile out/shift.d --cxxflags=-DUNUSED --keep-source kept --quiet
test -e out/shift.h -a -e out/shift.weights -a -e out/shift.d
ingot compile model.onnxtxt --output source --emit source --weights-type f16 -q
test -e source/sources.txt -a -e source/CMakeLists.txt
ingot inspect model.onnxtxt --json --tensors >report.json
ingot run out/libshift.so --input x=x.npy -o results --threads 2 --flush-denormals
ingot verify out/libshift.so xy.npz --rtol 0 --atol 0 --isa avx512_bf16
ingot bench out/libshift.so --dim n=3 --seconds 0.01 --profile --trace trace.json
ingot --version

ingot inspect missing.onnx && exit 1 || test $? = 1
ingot inspect && exit 1 || test $? = 2
