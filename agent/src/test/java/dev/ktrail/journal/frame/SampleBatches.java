package dev.ktrail.journal.frame;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/** Full batches shaped like a busy probe's, with a few hundred jittery nanoseconds between hits. */
enum SampleBatches {
    /** A tracepoint whose payload never changes. */
    TRACEPOINT(0, 0),
    /** A counter, a small number and a pointer in registers. */
    ARGUMENTS(3, 0),
    /** One of sixteen call chains of two depths. */
    STACKS(0, 8);

    private static final int BYTES = 512 << 10;

    private final int arguments;
    private final int depth;

    SampleBatches(int arguments, int depth) {
        this.arguments = arguments;
        this.depth = depth;
    }

    ByteBuffer batch() {
        Random random = new Random(1);
        ByteBuffer bytes = ByteBuffer.allocateDirect(BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long timeNs = 1L << 40;
        for (int hit = 0; bytes.remaining() >= 256; hit++) {
            int chain = random.nextInt(16);
            int frames = depth == 0 ? 0 : depth + chain % 2;
            timeNs += 300 + (long) Math.abs(40 * random.nextGaussian());
            bytes.putInt(9).putShort((short) 2).putShort((short) (64 + 8 * (arguments + frames)));
            bytes.putLong(77).putLong(0x55aa00001234L).putInt(4000).putInt(4000).putLong(timeNs);
            for (int frame = 0; frame < frames; frame++) {
                bytes.putLong(0x55aa00000000L + (chain >> (frame / 2)) * 0x1357L + frame * 0x9100L);
            }
            bytes.putInt(20).putInt(0x1a5).putInt(4000).putInt(110).putLong(0);
            if (arguments > 0) {
                bytes.putLong(hit).putLong(random.nextInt(4)).putLong(0x7ffc00000000L + hit % 64);
            }
        }
        return bytes.flip();
    }

    static Frame.Header header() {
        return new Frame.Header(Frame.RECORDS, 0, 0, 0, 0, 0, 0);
    }
}
