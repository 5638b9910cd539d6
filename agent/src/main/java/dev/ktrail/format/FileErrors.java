package dev.ktrail.format;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.util.Objects;

/** Java's file exceptions often have only a path for their message. */
public final class FileErrors {
    private FileErrors() {}

    /** What went wrong, in the system's words and without the path. */
    public static String reason(Throwable failure) {
        return switch (failure) {
            case AccessDeniedException _ -> "Permission denied";
            case NoSuchFileException _ -> "No such file or directory";
            case FileAlreadyExistsException _ -> "File exists";
            case FileSystemException system when system.getReason() != null -> system.getReason();
            default -> {
                Throwable cause = failure.getCause();
                yield cause != null
                        ? reason(cause)
                        : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
            }
        };
    }
}
