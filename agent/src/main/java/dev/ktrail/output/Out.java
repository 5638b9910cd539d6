package dev.ktrail.output;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;

/** A UTF-8 output buffer that formats numbers in place, because printing is most of what decoding costs. */
public final class Out {
    private static final int DEFAULT_BYTES = 64 << 10;
    private static final int MIN_BYTES = 256;
    private static final byte[] HEX = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int EIGHT_DIGITS = 100_000_000;
    private static final long ZEROS = 0x3030303030303030L;

    private final OutputStream stream;
    private final byte[] buffer;
    private int position;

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
        if (value < 0 || value >= EIGHT_DIGITS) {
            long upper = Long.divideUnsigned(value, EIGHT_DIGITS);
            return unsigned(upper).word(digits((int) (value - upper * EIGHT_DIGITS)) + ZEROS, 8);
        }
        long digits = digits((int) value);
        int leadingZeros = Math.min(7, Long.numberOfTrailingZeros(digits) >> 3);
        return word((digits + ZEROS) >>> (8 * leadingZeros), 8 - leadingZeros);
    }

    /** Exactly nine digits: the nanoseconds of a second. */
    public Out nineDigits(int value) {
        return put((char) ('0' + value / EIGHT_DIGITS)).word(digits(value % EIGHT_DIGITS) + ZEROS, 8);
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

    public void flush() {
        drain();
        try {
            stream.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The eight decimal digits of a value, one a byte and the first in the lowest, by halving in parallel lanes. */
    private static long digits(int value) {
        long fours = (value / 10_000) | ((long) (value % 10_000) << 32);
        long hundreds = ((fours * 10_486) >>> 20) & 0x7f0000007fL;
        long twos = hundreds | ((fours - 100 * hundreds) << 16);
        long tens = ((twos * 103) >>> 10) & 0x000f000f000f000fL;
        return tens | ((twos - 10 * tens) << 8);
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
        try {
            stream.write(bytes, 0, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
