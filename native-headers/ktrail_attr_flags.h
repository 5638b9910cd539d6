/*
 * jextract skips bit fields, so the flags of struct perf_event_attr are given as masks over
 * the 64-bit word that holds them. check_layouts.c compares each with the real struct.
 */
#ifndef KTRAIL_ATTR_FLAGS_H
#define KTRAIL_ATTR_FLAGS_H

#define KTRAIL_ATTR_FLAGS_OFFSET 40

#define KTRAIL_ATTR_DISABLED (1ULL << 0)
#define KTRAIL_ATTR_INHERIT (1ULL << 1)
#define KTRAIL_ATTR_EXCLUDE_KERNEL (1ULL << 5)
#define KTRAIL_ATTR_EXCLUDE_HV (1ULL << 6)
#define KTRAIL_ATTR_MMAP (1ULL << 8)
#define KTRAIL_ATTR_COMM (1ULL << 9)
#define KTRAIL_ATTR_ENABLE_ON_EXEC (1ULL << 12)
#define KTRAIL_ATTR_TASK (1ULL << 13)
#define KTRAIL_ATTR_WATERMARK (1ULL << 14)
#define KTRAIL_ATTR_SAMPLE_ID_ALL (1ULL << 18)
#define KTRAIL_ATTR_EXCLUDE_CALLCHAIN_KERNEL (1ULL << 21)
#define KTRAIL_ATTR_EXCLUDE_CALLCHAIN_USER (1ULL << 22)
#define KTRAIL_ATTR_MMAP2 (1ULL << 23)
#define KTRAIL_ATTR_COMM_EXEC (1ULL << 24)
#define KTRAIL_ATTR_USE_CLOCKID (1ULL << 25)
#define KTRAIL_ATTR_KSYMBOL (1ULL << 29)
#define KTRAIL_ATTR_BPF_EVENT (1ULL << 30)
#define KTRAIL_ATTR_TEXT_POKE (1ULL << 33)
#define KTRAIL_ATTR_BUILD_ID (1ULL << 34)

#endif
