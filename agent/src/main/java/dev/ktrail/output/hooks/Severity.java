package dev.ktrail.output.hooks;

import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.TimeWriter;
import java.util.Locale;

/** How much a line matters, in systemd's journal and in shipped messages alike. */
public enum Severity {
    DEBUG(7),
    INFO(6),
    WARNING(4),
    ERROR(3);

    private final int syslogPriority;

    Severity(int syslogPriority) {
        this.syslogPriority = syslogPriority;
    }

    public static Severity of(TimelineEvent event) {
        Severity marked = event.supporting() ? DEBUG : of(EventLine.of(event, TimeWriter.local()));
        boolean tampering = event.detail() instanceof Detail.Mismatch || event.detail() instanceof Detail.ModuleHidden;
        return marked == WARNING && tampering ? ERROR : marked;
    }

    /** Follows the marks on the line, so that a new kind of event needs no case here. */
    public static Severity of(EventLine line) {
        return line.sign() == '!' || !line.alarms().isEmpty() ? WARNING : INFO;
    }

    /** The spelling in JSON. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** What journald takes off the start of a line, and keeps as its priority; see sd-daemon(3). */
    public String journalPrefix() {
        return "<" + syslogPriority + ">";
    }
}
