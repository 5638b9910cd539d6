package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.HookInventory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the kernel's lists, with its names turned into sites. It is taken in later, once the pokes that raced
 * with it are known, and so holds everything that it needs of the symbols.
 */
final class Reading {

    /** A function of {@code enabled_functions}. */
    record Function(long key, boolean exact, Location location, EnabledFunctions.Entry entry) {}

    final HookInventory lists;
    final int number;
    final Origin origin;

    /** Less those that say nothing new; during a function trace that is nearly all of 40,000. */
    final List<Function> functions = new ArrayList<>();

    /** By site; null if the list was unreadable. */
    final @Nullable Map<Long, KprobeList.Entry> kprobes;

    /** Null if sysfs was unreadable. */
    final @Nullable Map<Location, List<String>> patches;

    /** Whether {@link #functions} and the sites marked with {@link #number} are all that ftrace has hooked. */
    final boolean listsFunctions;

    private final Kernel kernel;
    private final Sites sites;
    private final Map<Long, Boolean> claimed = new HashMap<>();

    Reading(HookInventory lists, int number, Origin origin, Kernel kernel, Sites sites) {
        this.lists = lists;
        this.number = number;
        this.origin = origin;
        this.kernel = kernel;
        this.sites = sites;
        Blob kprobeText = lists.kprobes();
        kprobes = kprobeText == null || !kprobeText.intact() ? null : kprobes(kprobeText);
        List<HookInventory.Livepatch> livepatches = lists.livepatches();
        patches = livepatches == null ? null : Health.patchesByFunction(livepatches);
        Blob functionText = lists.enabledFunctions();
        listsFunctions = functionText != null && functionText.intact();
        if (functionText != null && listsFunctions) {
            EnabledFunctions.parse(functionText, this::add);
        }
        claimed.clear();
    }

    /** Whether a poke may have come after the site's line was read. */
    boolean raced(Site site) {
        return site.pokedNs >= lists.read().fromNs();
    }

    private Map<Long, KprobeList.Entry> kprobes(Blob text) {
        Map<Long, KprobeList.Entry> bySite = new HashMap<>();
        // The list does not show that all are switched off.
        if (!Boolean.FALSE.equals(lists.kprobesEnabled())) {
            for (KprobeList.Entry entry : KprobeList.parse(text)) {
                bySite.put(key(entry), entry);
            }
        }
        return bySite;
    }

    private long key(KprobeList.Entry kprobe) {
        Location location = kprobe.location();
        List<Long> addresses = location == null ? List.of() : kernel.addressesOf(location);
        if (location == null || (kprobe.address() < 0 && !addresses.isEmpty())) {
            return kprobe.address();
        }
        if (!addresses.isEmpty()) {
            return addresses.getFirst() + location.offset();
        }
        if (kprobe.onFtrace()) {
            return hash(new Location(location.symbol(), 0, location.module()));
        }
        return kprobe.address() < 0 ? kprobe.address() : hash(location);
    }

    private void add(EnabledFunctions.Entry entry) {
        Location function = entry.function();
        List<Long> addresses = kernel.addressesOf(function);
        if (addresses.isEmpty()) {
            long key = hash(function);
            while (claimed.put(key, true) != null) {
                key++;
            }
            functions.add(new Function(key, false, function, entry));
            return;
        }
        long address = addresses.size() == 1 ? addresses.getFirst() : choose(addresses);
        Site site = sites.entryOf(address);
        if (site != null && agrees(site, entry)) {
            site.listedIn = number;
            return;
        }
        long offset = site != null && site.exact ? site.key - address : offset(address);
        long known = Math.max(0, offset);
        Location location = new Location(function.symbol(), known, function.module());
        functions.add(new Function(address + known, offset >= 0, location, entry));
    }

    /** Names repeat and the list has no addresses, so the likeliest of those not yet taken has to do. */
    private long choose(List<Long> addresses) {
        long best = addresses.getFirst();
        int bestScore = -1;
        for (long address : addresses) {
            Site site = sites.entryOf(address);
            boolean hooked = site != null && !site.state.uses().isEmpty();
            int score = claimed.containsKey(address) ? 0 : hooked ? 3 : kernel.branchesAtEntry(address) ? 2 : 1;
            if (score > bestScore) {
                best = address;
                bestScore = score;
            }
        }
        claimed.put(best, true);
        return best;
    }

    private int offset(long function) {
        for (int offset = 0; kprobes != null && offset <= Sites.ENTRY_BYTES; offset += Sites.ENTRY_BYTES) {
            KprobeList.Entry kprobe = kprobes.get(function + offset);
            if (kprobe != null && kprobe.onFtrace()) {
                return offset;
            }
        }
        return kernel.siteOffset(function);
    }

    private static boolean agrees(Site site, EnabledFunctions.Entry entry) {
        SiteState state = site.state;
        if (entry.count() != 1 || state.uses().size() != 1 || state.target() != entry.trampoline()) {
            return false;
        }
        Use use = state.uses().getFirst();
        return state.route() == Route.TRAMPOLINE && use.mechanism == Mechanism.FTRACE && !use.incomplete;
    }

    /** FNV-1a, positive and with room for {@link #add} to count on. */
    private static long hash(Location location) {
        String name = location.describe();
        long hash = 0xcbf29ce484222325L;
        for (int index = 0; index < name.length(); index++) {
            hash = (hash ^ name.charAt(index)) * 0x100000001b3L;
        }
        return hash >>> 2;
    }
}
