# After the example's Makefile: builds the library from another generator's C file.
$(OUT)/libmodel.a: $(PEER)
	$(TOOLS)gcc $(SPECS) $(FLAGS) -w -c $(PEER) -o $(OUT)/peer.o
	$(TOOLS)ar rcs $@ $(OUT)/peer.o
