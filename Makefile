# `make help` lists the targets. Sources are found by folder, so a new file needs no edit here.

ALL_FORMATS := safetensors gguf numpy pytorch archive hdf5 onnx
FORMATS ?= $(ALL_FORMATS)
FUSE ?= 1
REMOTE ?= 1
BUILD ?= build
PREFIX ?= /usr/local
LIBEXECDIR ?= $(PREFIX)/libexec
PKG_CONFIG ?= pkg-config
# Debian's own Python, since that is the one that sees the packages of `make deps`.
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
# WERROR=1 makes warnings errors; SANITIZE=address,undefined or SANITIZE=thread instruments.

VERSION := $(shell sed -n 's/^\#define ZTFS_VERSION "\(.*\)"/\1/p' include/ztfs.h)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include mk/build.mk
include $(filter-out mk/build.mk,$(wildcard mk/*.mk))

.PHONY: help
help: ## list the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | sort | expand -t 14
