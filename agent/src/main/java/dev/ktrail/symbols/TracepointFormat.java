package dev.ktrail.symbols;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The layout of a tracepoint's raw payload, from the text of its tracefs {@code format} file.
 *
 * @param id what goes into {@code perf_event_attr.config}
 * @param fields the event's own fields, without the {@code common_} ones that start every payload
 */
public record TracepointFormat(String name, int id, List<Field> fields) {
    public static final int MAX_TEXT_CHARS = 1 << 20;
    public static final int MAX_FIELDS = 1024;
    private static final int MAX_FIELD_LINE_CHARS = 1024;
    private static final int MAX_PAYLOAD_BYTES = 65_535;

    private static final Pattern FIELD =
            Pattern.compile("field:([^;]++);\\s*+offset:(\\d{1,9});\\s*+size:(\\d{1,9});(?:\\s*+signed:([01]);)?");
    private static final Pattern QUALIFIERS = Pattern.compile("\\b(?:const|volatile|__data_loc|__rel_loc)\\b|\\[]");

    /** How a field's bytes are to be read. */
    public enum Shape {
        /** An integer of 1, 2, 4 or 8 bytes. */
        SCALAR,
        /** An address; what it pointed to was not recorded. */
        POINTER,
        /** Text that ends at the first NUL or with the field. */
        STRING,
        /** Integers of {@code elementSize} bytes each. A type whose inside is unknown is an array of bytes. */
        ARRAY
    }

    /** Where a field's bytes are. */
    public enum Storage {
        /** At {@code offset}, for {@code size} bytes; to the payload's end if the size is 0. */
        INLINE,
        /** A u32 at {@code offset} holds the length (high half) and the offset from the payload's start. */
        DATA_LOC,
        /** As {@link #DATA_LOC}, but the offset counts from the end of that u32. */
        REL_LOC
    }

    /** One field. {@code signed} and {@code elementSize} describe the elements of an array, else the value. */
    public record Field(
            String name,
            int offset,
            int size,
            boolean signed,
            Shape shape,
            Storage storage,
            int elementSize,
            String type) {}

    public TracepointFormat {
        fields = List.copyOf(fields);
    }

    /** Throws {@link MalformedException} for text that is no format or exceeds the limits above. */
    public static TracepointFormat parse(String text) {
        if (text.length() > MAX_TEXT_CHARS) {
            throw new MalformedException("is longer than the limit of " + MAX_TEXT_CHARS + " characters");
        }
        String name = "";
        int id = -1;
        List<Field> fields = new ArrayList<>();
        for (String line : text.lines().map(String::strip).toList()) {
            if (line.startsWith("print fmt:")) {
                break;
            } else if (line.startsWith("name:")) {
                name = line.substring("name:".length()).strip();
            } else if (line.matches("ID: *+\\d{1,9}")) {
                id = Integer.parseInt(line.substring("ID:".length()).strip());
            } else if (line.startsWith("field:")) {
                Field field = field(line);
                if (!field.name().startsWith("common_")) {
                    fields.add(field);
                }
            }
            if (fields.size() > MAX_FIELDS) {
                throw new MalformedException("has more than the limit of " + MAX_FIELDS + " fields");
            }
        }
        if (name.isEmpty() || id < 0) {
            throw new MalformedException("lacks its 'name:' or 'ID:' line");
        }
        TracepointFormat format = new TracepointFormat(name, id, fields);
        return format.isSyscallEntry()
                ? new TracepointFormat(
                        name, id, fields.stream().map(SyscallTypes::cast).toList())
                : format;
    }

    public boolean isSyscallEntry() {
        return name.startsWith("sys_enter_")
                && !fields.isEmpty()
                && fields.getFirst().name().equals("__syscall_nr");
    }

    private static Field field(String line) {
        Matcher parts = FIELD.matcher(line);
        if (line.length() > MAX_FIELD_LINE_CHARS || !parts.lookingAt()) {
            throw unreadable(line);
        }
        int offset = Integer.parseInt(parts.group(2));
        int size = Integer.parseInt(parts.group(3));
        String declaration = parts.group(1).strip();
        int bracket = declaration.endsWith("]") ? declaration.indexOf('[') : -1;
        int nameEnd = bracket < 0 ? declaration.length() : bracket;
        int nameStart = nameEnd;
        while (nameStart > 0 && Character.isJavaIdentifierPart(declaration.charAt(nameStart - 1))) {
            nameStart--;
        }
        if (nameStart == nameEnd || offset + size > MAX_PAYLOAD_BYTES) {
            throw unreadable(line);
        }
        String name = declaration.substring(nameStart, nameEnd);
        String type = declaration.substring(0, nameStart).strip();
        String bounds = declaration.substring(nameEnd);
        Storage storage = type.startsWith("__data_loc")
                ? Storage.DATA_LOC
                : type.startsWith("__rel_loc") ? Storage.REL_LOC : Storage.INLINE;
        if (storage != Storage.INLINE && size != Integer.BYTES) {
            throw unreadable(line);
        }
        String element = QUALIFIERS.matcher(type).replaceAll("").strip();
        boolean signed = "1".equals(parts.group(4));
        if (storage == Storage.INLINE && bounds.isEmpty() && isIntegerSize(size)) {
            Shape shape = element.endsWith("*") && size == Long.BYTES ? Shape.POINTER : Shape.SCALAR;
            return new Field(name, offset, size, signed && shape == Shape.SCALAR, shape, storage, size, type);
        }
        Shape shape = element.equals("char") ? Shape.STRING : Shape.ARRAY;
        int elementSize =
                shape == Shape.STRING ? 1 : elementSize(element, bounds, storage == Storage.INLINE ? size : 0);
        return new Field(name, offset, size, signed, shape, storage, elementSize, type + bounds);
    }

    private static int elementSize(String element, String bounds, int size) {
        if (bounds.matches("\\[[1-9]\\d{0,4}]")) {
            int count = Integer.parseInt(bounds.substring(1, bounds.length() - 1));
            if (size % count == 0 && isIntegerSize(size / count)) {
                return size / count;
            }
        }
        int named = sizeOfType(element);
        return size % named == 0 ? named : 1;
    }

    /** The format gives no element size for dynamic arrays, nor for bounds such as {@code [sizeof(struct x)]}. */
    private static int sizeOfType(String type) {
        String bare = type.toLowerCase(Locale.ROOT);
        if (bare.endsWith("*") || bare.matches(".*(?:long|64|64_t|size_t|addr_t|cpumask_t|sector_t)")) {
            return Long.BYTES;
        }
        if (bare.matches(".*(?:short|short int|16|16_t)")) {
            return Short.BYTES;
        }
        return bare.matches("(?:.* )?(?:int|unsigned|pid_t)|.*(?:32|32_t)") ? Integer.BYTES : 1;
    }

    private static boolean isIntegerSize(int size) {
        return size == 1 || size == 2 || size == 4 || size == 8;
    }

    private static MalformedException unreadable(String line) {
        return new MalformedException("has an unreadable field: " + line.substring(0, Math.min(line.length(), 120)));
    }
}
