/*
 * embedded.c
 *	  Files that are part of the executable.
 *
 * Device code includes nothing.  Its files are joined here, each after those
 * that it needs.
 */
#include "service/base/embedded.h"

#define BEGIN(symbol) ".pushsection .rodata\n.balign 16\n.global " #symbol "\n" #symbol ":\n"
#define SOURCE(file)                                                                               \
	".ascii \"#line 1 \\\"" file "\\\"\\n\"\n.incbin \"" GPUJOIN_DEVICE_CODE "/" file "\"\n"
#define END ".byte 0\n.popsection\n"

/* clang-format off */
#define BASICS SOURCE("abi.h") SOURCE("simt.cuh") SOURCE("value.cuh") SOURCE("column.cuh") \
	SOURCE("inputs.cuh") SOURCE("table.cuh") SOURCE("range.cuh") SOURCE("merge.cuh") SOURCE("groups.cuh")
#define FUNCTIONS SOURCE("philox.h") SOURCE("functions.cuh") SOURCE("logic.cuh") \
	SOURCE("numeric.cuh") SOURCE("numeric_forms.cuh") SOURCE("interval.cuh") SOURCE("calendar.cuh") \
	SOURCE("units.cuh") SOURCE("strings.cuh") SOURCE("aggregates.cuh")

__asm__(BEGIN(embedded_interpreter) SOURCE("bytecode.h") SOURCE("machine.cuh") SOURCE("machine_values.cuh")
			SOURCE("machine_joins.cuh") SOURCE("machine_sinks.cuh") SOURCE("interpreter.cuh") END
		BEGIN(embedded_pipeline_library) BASICS FUNCTIONS SOURCE("rows.cuh") SOURCE("pipeline.cuh")
			SOURCE("defer.cuh") SOURCE("scan.cuh") END
		BEGIN(embedded_fanout_library) SOURCE("fanout.cuh") END
		BEGIN(embedded_common_kernels) BASICS SOURCE("index.cuh") SOURCE("sort.cuh")
			SOURCE("range_index.cuh") SOURCE("collect.cuh") SOURCE("top.cuh")
			FUNCTIONS SOURCE("order.cuh") SOURCE("prefix.cuh") SOURCE("window.h") SOURCE("frames.cuh")
			SOURCE("window.cuh") END);

#ifdef GPUJOIN_DEVICE_RUNTIME
__asm__(BEGIN(embedded_runtime) ".incbin \"" GPUJOIN_DEVICE_RUNTIME "\"\nembedded_runtime_end:\n" END);
/* clang-format on */

extern const char embedded_runtime[];
extern const char embedded_runtime_end[];

Bytes
embedded_device_runtime(void)
{
	return (Bytes){embedded_runtime,
				   (uintptr_t) embedded_runtime_end - (uintptr_t) embedded_runtime};
}
#endif
