# After the example's Makefile: builds the library from another generator's C file.
$(OUT)/libmodel.a: $(PEER)
	arm-none-eabi-gcc $(FLAGS) -w -c $(PEER) -o $(OUT)/peer.o
	arm-none-eabi-ar rcs $@ $(OUT)/peer.o
