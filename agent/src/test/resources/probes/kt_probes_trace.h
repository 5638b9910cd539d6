/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoint kt:kt_fields, with a field of every shape. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kt

#if !defined(KT_PROBES_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KT_PROBES_TRACE_H
#include <linux/tracepoint.h>
#include <linux/version.h>

/* Before Linux 5.17 there is only the other kind. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 17, 0)
#define __rel_dynamic_array __dynamic_array
#define __get_rel_dynamic_array __get_dynamic_array
#endif

TRACE_EVENT(kt_fields,
	TP_PROTO(int level),
	TP_ARGS(level),
	TP_STRUCT__entry(
		__field(s8, level)
		__field(u64, big)
		__field(void *, where)
		__array(char, tag, 4)
		__array(s16, pair, 2)
		__dynamic_array(char, text, 6)
		__dynamic_array(u32, list, 3)
		__rel_dynamic_array(char, relative, 4)
	),
	TP_fast_assign(
		__entry->level = level;
		__entry->big = U64_MAX;
		__entry->where = (void *)0xabc0;
		memcpy(__entry->tag, "full", 4);
		__entry->pair[0] = -300;
		__entry->pair[1] = 300;
		memcpy(__get_dynamic_array(text), "hello", 6);
		memcpy(__get_dynamic_array(list), ((u32[]){ 1, 70000, U32_MAX }), 12);
		memcpy(__get_rel_dynamic_array(relative), "rel", 4);
	),
	TP_printk("level=%d", __entry->level)
);
#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE kt_probes_trace
#include <trace/define_trace.h>
