/*
 * nvrtc_compiler.h
 *	  From CUDA source to a cubin.  Needs the toolkit's libraries, but no GPU.
 */
#ifndef GPUJOIN_SERVICE_NVRTC_COMPILER_H
#define GPUJOIN_SERVICE_NVRTC_COMPILER_H

#include "device.h"

/* "architecture" is such as sm_90.  Describes the compiler in "identity". */
extern bool nvrtc_compiler_open(const char *architecture, char *identity, size_t size);
extern bool nvrtc_compiler_compile(const DeviceSource *source, Buffer *cubin);

#endif
