package dev.ktrail.query;

/** Collects whenever the heap has grown a little. The JVM would rather keep growing it, by every file that was unpacked. */
final class HeapSweeper implements Runnable {
    private static final long SLACK_BYTES = 14 << 20;

    private long restingBytes;

    @Override
    public void run() {
        if (usedBytes() > restingBytes + SLACK_BYTES) {
            System.gc();
            restingBytes = usedBytes();
        }
    }

    private static long usedBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
