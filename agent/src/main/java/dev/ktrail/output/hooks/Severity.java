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

    /** Follows the marks on the event's line, so that a new kind of event needs no case here. */
    public static Severity of(TimelineEvent event) {
        if (event.supporting()) {
            return DEBUG;
        }
        EventLine line = EventLine.of(event, TimeWriter.local());
        if (line.sign() != '!' && line.alarms().isEmpty()) {
            return INFO;
        }
        boolean tampering = event.detail() instanceof Detail.Mismatch || event.detail() instanceof Detail.ModuleHidden;
        return tampering ? ERROR : WARNING;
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
