# A copy of the program whose allocations and system calls the tests of staging/ can make fail.

FAULTY_CALLS := malloc calloc realloc reallocarray strdup strndup tsearch \
	pwrite64 ftruncate64 fallocate64 fdatasync fsync syncfs openat64 mkdirat

test-tools: $(BUILD)/ztfs-faulty
$(BUILD)/ztfs-faulty: $(BUILD)/tests/faulty.o $(CLI_OBJECTS) $(FS_OBJECTS) $$(LIB_OBJECTS)
	$(LINK) $(FAULTY_CALLS:%=-Wl,--wrap=%) $(FS_LIBS) $(LIB_LIBS) $(LDLIBS)
