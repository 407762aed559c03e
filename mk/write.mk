# The writer's suites watch its system calls, and make them and its allocations fail.

$(BUILD)/tests/unit/test_crash: WRAP := pwrite64 fdatasync ftruncate64
$(BUILD)/tests/unit/test_faults: WRAP := malloc calloc realloc strdup strndup tsearch \
	pwrite64 fallocate64 fdatasync fsync linkat renameat2 access pthread_create
