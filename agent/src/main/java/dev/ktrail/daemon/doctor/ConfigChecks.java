package dev.ktrail.daemon.doctor;

import dev.ktrail.daemon.CgroupTrial;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Units;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.journal.Journal;
import dev.ktrail.journal.Retention;
import dev.ktrail.model.hooks.RuleTypos;
import dev.ktrail.output.metrics.ListenAddress;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Whether the host has what a configuration names. It creates nothing, and a running recorder is not disturbed. */
final class ConfigChecks {
    private ConfigChecks() {}

    static List<Finding> of(Config config, int onlineCpu) {
        List<Finding> findings = new ArrayList<>();
        if (config.store() != null) {
            findings.add(
                    store(config.store(), Objects.requireNonNullElse(config.maxSize(), Retention.DEFAULT.maxBytes())));
        }
        if (config.group() != null) {
            findings.add(group(config.group()));
        }
        if (config.listen() != null) {
            findings.add(listen(config.listen()));
        }
        if (config.cgroup() != null) {
            findings.add(cgroup(config.cgroup(), onlineCpu));
        }
        RuleTypos.of(config.rules(), RunningKernel::functionNames)
                .forEach(typo -> findings.add(Finding.limited("rules", typo)));
        return findings;
    }

    private static Finding store(Path store, long maxBytes) {
        try {
            Journal.Content content = Journal.inspect(store);
            if (content == Journal.Content.FOREIGN) {
                return Finding.failed("store", store + " holds something else than a recording; name a new directory");
            }
            Path existing = store;
            while (!Files.exists(existing) && existing.getParent() != null) {
                existing = existing.getParent();
            }
            if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
                return Finding.failed(
                        "store", existing + " is not a directory that this user can write; mend that, or name another");
            }
            long used =
                    content == Journal.Content.RECORDING ? Journal.open(store).bytes() : 0;
            long free = existing.toFile().getUsableSpace();
            String room = store + " has " + Units.formatSize(free) + " free";
            return used + free >= maxBytes
                    ? Finding.ok("store", room)
                    : Finding.limited(
                            "store",
                            room + ", so the disk fills before retention.max_size (" + Units.formatSize(maxBytes)
                                    + ") is reached; make room, or lower it");
        } catch (KtrailException e) {
            return Finding.failed("store", String.valueOf(e.getMessage()));
        }
    }

    private static Finding group(String name) {
        try {
            FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByGroupName(name);
            return Finding.ok("group", name);
        } catch (IOException e) {
            return Finding.failed("group", "there is no group '" + name + "'; create it, or change store.group");
        }
    }

    private static Finding cgroup(Path cgroup, int onlineCpu) {
        try {
            CgroupTrial.run(cgroup, onlineCpu);
            return Finding.ok("cgroup", cgroup.toString());
        } catch (KtrailException e) {
            return Finding.failed("cgroup", String.valueOf(e.getMessage()));
        }
    }

    /** A busy port is no verdict, since it may be the recorder's. So the address is tried apart from it. */
    private static Finding listen(ListenAddress address) {
        try {
            bind(new ListenAddress(address.host(), 0));
        } catch (IOException e) {
            return Finding.failed(
                    "listen", "cannot listen on " + address + ": " + e.getMessage() + "; give an address of this host");
        }
        try {
            bind(address);
            return Finding.ok("listen", address + " is free");
        } catch (IOException e) {
            return Finding.unknown(
                    "listen",
                    address + ": " + e.getMessage() + "; that is right if ktrail is running (`ss -ltnp` shows who has"
                            + " the port), otherwise choose another");
        }
    }

    private static void bind(ListenAddress address) throws IOException {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(address.resolve());
        }
    }
}
