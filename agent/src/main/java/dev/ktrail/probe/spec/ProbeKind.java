package dev.ktrail.probe.spec;

import dev.ktrail.format.fact.EventDefinition;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The word before a probe's first colon. */
public enum ProbeKind {
    KPROBE("k", "kprobe:[MODULE:]FUNCTION[+OFFSET]"),
    KRETPROBE("kr", "kretprobe:[MODULE:]FUNCTION"),
    UPROBE("u", "uprobe:FILE:FUNCTION[+OFFSET]"),
    URETPROBE("ur", "uretprobe:FILE:FUNCTION"),
    USDT("U", "usdt:FILE:PROVIDER:NAME"),
    TRACEPOINT("t", "tracepoint:SYSTEM:NAME"),
    FTRACE("ftrace", "ftrace:PATTERN");

    private final String abbreviation;
    private final String form;

    ProbeKind(String abbreviation, String form) {
        this.abbreviation = abbreviation;
        this.form = form;
    }

    public static Optional<ProbeKind> of(String word) {
        return Arrays.stream(values())
                .filter(kind -> kind.word().equals(word) || kind.abbreviation.equals(word))
                .findFirst();
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isReturn() {
        return this == KRETPROBE || this == URETPROBE;
    }

    public boolean isUser() {
        return this == UPROBE || this == URETPROBE || this == USDT;
    }

    String form() {
        return form;
    }

    public EventDefinition.Kind stored() {
        return EventDefinition.Kind.valueOf(name());
    }
}
