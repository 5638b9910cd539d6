package dev.ktrail.format.perf;

/** The {@code PERF_RECORD_*} numbers, fixed by the kernel's ABI. They are here so that reading needs no bindings. */
public final class RecordType {
    public static final int MMAP = 1;
    public static final int LOST = 2;
    public static final int COMM = 3;
    public static final int EXIT = 4;
    public static final int THROTTLE = 5;
    public static final int UNTHROTTLE = 6;
    public static final int FORK = 7;
    public static final int SAMPLE = 9;
    public static final int MMAP2 = 10;
    public static final int LOST_SAMPLES = 13;
    public static final int KSYMBOL = 17;
    public static final int BPF_EVENT = 18;
    public static final int TEXT_POKE = 20;

    /** The name of a module tracepoint's sample in {@code changes}, which is no hit of a probe that was asked for. */
    public static final String MODULE_EVENT_LABEL = "module_event";

    private RecordType() {}

    /** The name in output and metrics. */
    public static String label(int type) {
        return switch (type) {
            case MMAP, MMAP2 -> "mmap";
            case LOST, LOST_SAMPLES -> "lost";
            case COMM -> "comm";
            case EXIT -> "exit";
            case THROTTLE -> "throttle";
            case UNTHROTTLE -> "unthrottle";
            case FORK -> "fork";
            case SAMPLE -> "sample";
            case KSYMBOL -> "ksymbol";
            case BPF_EVENT -> "bpf_event";
            case TEXT_POKE -> "text_poke";
            default -> "unknown";
        };
    }
}
