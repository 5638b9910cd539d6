package dev.ktrail.output;

/** The values of {@code --format}. */
public enum OutputFormat {
    TEXT,
    JSON
}
