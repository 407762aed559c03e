# The test of the deflate storage counts what zlib inflates and how many of its states are alive.
$(BUILD)/tests/unit/test_deflate: WRAP := inflate inflateCopy inflateInit2_ inflateEnd
