package dev.ktrail.output;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A UTF-8 output buffer that formats numbers in place, because printing is most of what decoding costs. */
public final class Out {
    private static final int DEFAULT_BYTES = 64 << 10;
    private static final int MIN_BYTES = 256;
    private static final byte[] HEX = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int BILLION = 1_000_000_000;

    /** Each number below 1000 as three characters, the first in the lowest byte. */
    private static final int[] TRIPLES = new int[1000];

    static {
        for (int i = 0; i < TRIPLES.length; i++) {
            TRIPLES[i] = ('0' + i / 100) | ('0' + i / 10 % 10) << 8 | ('0' + i % 10) << 16;
        }
    }

    private final OutputStream stream;
    private final byte[] buffer;
    private int position;
    private long drainedBytes;

    public Out(OutputStream stream) {
        this(stream, DEFAULT_BYTES);
    }

    private Out(OutputStream stream, int bytes) {
        this.stream = stream;
        this.buffer = new byte[bytes];
    }

    /** What {@code writer} prints, as bytes. */
    public static byte[] render(Consumer<Out> writer) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        Out out = new Out(bytes, MIN_BYTES);
        writer.accept(out);
        out.flush();
        return bytes.toByteArray();
    }

    /** One ASCII character. */
    public Out put(char character) {
        reserve(1);
        buffer[position++] = (byte) character;
        return this;
    }

    /** Our own text, as it is. Names from the kernel, a process or a file go through {@link #name}. */
    public Out put(String text) {
        return put(text.getBytes(StandardCharsets.UTF_8));
    }

    public Out put(byte[] bytes) {
        if (bytes.length > buffer.length - position) {
            drain();
            if (bytes.length > buffer.length) {
                write(bytes, bytes.length);
                return this;
            }
        }
        System.arraycopy(bytes, 0, buffer, position, bytes.length);
        position += bytes.length;
        return this;
    }

    /** Text that is not ours, made safe for a terminal. */
    public Out name(String untrusted) {
        return put(Escapes.forTerminal(untrusted));
    }

    public Out line(String text) {
        return put(text).put('\n');
    }

    public Out decimal(long value) {
        return value < 0 ? put('-').unsigned(-value) : unsigned(value);
    }

    public Out unsigned(long value) {
        if (value < 0 || value >= BILLION) {
            long upper = (value >>> 1) / (BILLION / 2);
            return unsigned(upper).nineDigits((int) (value - upper * BILLION));
        }
        int number = (int) value;
        if (number < 1000) {
            return leading(number);
        }
        int thousands = number / 1000;
        long units = TRIPLES[number - thousands * 1000];
        return thousands < 1000
                ? leading(thousands).word(units, 3)
                : leading(thousands / 1000).word(TRIPLES[thousands % 1000] | units << 24, 6);
    }

    /** Exactly nine digits: the nanoseconds of a second. */
    public Out nineDigits(int value) {
        int thousands = value / 1000;
        int millions = value / 1_000_000;
        return word(TRIPLES[millions] | (long) TRIPLES[thousands - millions * 1000] << 24, 6)
                .word(TRIPLES[value - thousands * 1000], 3);
    }

    /** {@code 0x} and the value's significant hex digits. */
    public Out address(long value) {
        reserve(18);
        buffer[position++] = '0';
        buffer[position++] = 'x';
        for (int shift = (63 - Long.numberOfLeadingZeros(value | 1)) & ~3; shift >= 0; shift -= 4) {
            buffer[position++] = HEX[(int) (value >>> shift) & 15];
        }
        return this;
    }

    public Out hex(byte[] bytes) {
        for (byte value : bytes) {
            reserve(2);
            buffer[position++] = HEX[(value >> 4) & 15];
            buffer[position++] = HEX[value & 15];
        }
        return this;
    }

    /** How many bytes have been put. */
    public long length() {
        return drainedBytes + position;
    }

    /** What has been put since {@link #length} was {@code start}; null if some of it has left the buffer. */
    public byte @Nullable [] since(long start) {
        return start < drainedBytes ? null : Arrays.copyOfRange(buffer, (int) (start - drainedBytes), position);
    }

    public void flush() {
        drain();
        try {
            stream.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A number below 1000, without its leading zeros. */
    private Out leading(int number) {
        int zeros = number >= 100 ? 0 : number >= 10 ? 1 : 2;
        return word(TRIPLES[number] >>> (8 * zeros), 3 - zeros);
    }

    private Out word(long bytes, int length) {
        reserve(8);
        WORD.set(buffer, position, bytes);
        position += length;
        return this;
    }

    private void reserve(int bytes) {
        if (buffer.length - position < bytes) {
            drain();
        }
    }

    private void drain() {
        int length = position;
        position = 0;
        if (length > 0) {
            write(buffer, length);
        }
    }

    private void write(byte[] bytes, int length) {
        drainedBytes += length;
        try {
            stream.write(bytes, 0, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
