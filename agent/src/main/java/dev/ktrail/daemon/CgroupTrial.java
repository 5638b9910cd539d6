package dev.ktrail.daemon;

import dev.ktrail.capture.Target;
import java.nio.file.Path;
import java.util.List;

/** Whether a recorder could limit its probes to a cgroup. */
public final class CgroupTrial {
    private CgroupTrial() {}

    /** Throws the {@link dev.ktrail.format.KtrailException} that the recorder would. */
    public static void run(Path cgroup, int onlineCpu) {
        if (Targets.of(new Settings.Subject(null, cgroup, List.of()), null) instanceof Target.Cgroup found) {
            Targets.tryCgroup(found.directory(), onlineCpu);
        }
    }
}
