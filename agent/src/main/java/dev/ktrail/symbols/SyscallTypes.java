package dev.ktrail.symbols;

import dev.ktrail.symbols.TracepointFormat.Field;
import dev.ktrail.symbols.TracepointFormat.Shape;
import java.util.Set;

/**
 * The format of a system call's entry gives every argument as a whole register without a sign, whatever type it names.
 * The call itself casts the register to that type, and so does this.
 */
final class SyscallTypes {
    private static final Set<String> S32 =
            Set.of("int", "s32", "__s32", "pid_t", "clockid_t", "timer_t", "mqd_t", "key_t", "key_serial_t", "rwf_t");
    private static final Set<String> U32 =
            Set.of("unsigned int", "unsigned", "u32", "__u32", "uint32_t", "uid_t", "gid_t", "qid_t");
    private static final Set<String> U16 = Set.of("umode_t", "old_uid_t", "old_gid_t");
    private static final Set<String> S64 = Set.of("long", "s64", "__s64", "off_t", "loff_t", "ssize_t");

    private SyscallTypes() {}

    static Field cast(Field field) {
        if (field.shape() != Shape.SCALAR || field.size() != Long.BYTES) {
            return field;
        }
        String type = field.type().replaceFirst("^const ", "");
        int size = S32.contains(type) || U32.contains(type) || type.startsWith("enum ")
                ? Integer.BYTES
                : U16.contains(type) ? Short.BYTES : Long.BYTES;
        boolean signed = S32.contains(type) || S64.contains(type);
        return new Field(
                field.name(), field.offset(), size, signed, field.shape(), field.storage(), size, field.type());
    }
}
