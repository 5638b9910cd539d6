package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One mechanism at one site. Null means unknown.
 *
 * @param address the site's or, while {@code offset} is null, the function's
 * @param module holds the function; null for the kernel image
 * @param trampoline null also at a shared site, which calls none
 * @param users one for each attachment, oldest first; never empty
 * @param opsCount how many ftrace_ops the site serves, as {@code enabled_functions} counts; null off ftrace
 * @param sharedWith the other mechanisms at this site
 * @param onLivepatched whether this is another mechanism's hook on a livepatched function
 * @param unexpected null unless there are rules for expected hooks
 */
public record Hook(
        @Nullable Long address,
        @Nullable String function,
        @Nullable Long offset,
        @Nullable String module,
        Mechanism mechanism,
        Route route,
        @Nullable Long trampoline,
        List<User> users,
        @Nullable Integer opsCount,
        List<Mechanism> sharedWith,
        boolean onLivepatched,
        @Nullable Boolean unexpected) {

    /**
     * One attachment.
     *
     * @param owner the module that holds the callback, or {@code kernel}
     * @param patch a livepatch's name
     * @param program a BPF program's symbol
     * @param holder a process that was found holding that program's link
     */
    public record User(
            @Nullable String callback,
            @Nullable String owner,
            @Nullable String patch,
            @Nullable String program,
            boolean programInferred,
            @Nullable Actor holder,
            Origin origin) {

        /** What tells it from others: its patch, its program's name or its callback. */
        public @Nullable String label() {
            return patch != null ? patch : program != null ? BpfPrograms.shortName(program) : callback;
        }

        User from(Origin other) {
            return new User(callback, owner, patch, program, programInferred, holder, other);
        }
    }

    public int attachments() {
        return users.size();
    }

    /** Null unless all users have the same. */
    public @Nullable String callback() {
        return common(User::callback);
    }

    /** Null unless all users have the same. */
    public @Nullable String owner() {
        return common(User::owner);
    }

    public @Nullable Moment since() {
        return users.getFirst().origin().since();
    }

    public @Nullable Actor by() {
        return users.getFirst().origin().by();
    }

    public Evidence evidence() {
        return users.getFirst().origin().evidence();
    }

    /** Such as {@code vfs_mkdir+0x9}; not escaped. An ftrace site stands for its whole function. */
    public String place() {
        if (function == null) {
            String hex = address == null ? "?" : "0x" + Long.toHexString(address);
            return module == null ? hex : hex + " [" + module + "]";
        }
        return new Location(function, offset != null && route.isBreakpoint() ? offset : 0, module).describe();
    }

    Hook with(List<User> some) {
        return new Hook(
                address,
                function,
                offset,
                module,
                mechanism,
                route,
                trampoline,
                some,
                opsCount,
                sharedWith,
                onLivepatched,
                unexpected);
    }

    private @Nullable String common(Function<User, @Nullable String> part) {
        String first = part.apply(users.getFirst());
        for (User user : users) {
            if (first == null || !first.equals(part.apply(user))) {
                return null;
            }
        }
        return first;
    }

    /** The row of a mechanism that the state has. */
    static Hook of(Site site, SiteState state, Mechanism mechanism, boolean livepatched, @Nullable HookRules rules) {
        List<Use> uses = state.of(mechanism);
        List<User> users = new ArrayList<>(uses.size());
        uses.forEach(use -> addUsers(use, users));
        List<Mechanism> others = new ArrayList<>(0);
        for (Mechanism other : Mechanism.values()) {
            if (other != mechanism && state.has(other)) {
                others.add(other);
            }
        }
        Location location = site.location;
        String function = location == null ? null : location.symbol();
        return new Hook(
                site.hasAddress() ? site.key : null,
                function,
                location != null && function != null && site.exact ? location.offset() : null,
                location == null ? null : location.module(),
                mechanism,
                state.route(),
                trampoline(state, uses.getFirst()),
                List.copyOf(users),
                state.route().isBreakpoint() || site.isInBpfProgram() ? null : state.ftraceOps(),
                List.copyOf(others),
                livepatched && mechanism != Mechanism.LIVEPATCH,
                rules == null ? null : !users.stream().allMatch(user -> rules.expects(function, mechanism, user)));
    }

    /** A BPF trampoline runs at a shared site too; an ftrace trampoline is bypassed there. */
    private static @Nullable Long trampoline(SiteState state, Use use) {
        if (state.target() != 0) {
            return state.target();
        }
        return use.trampoline != null && use.trampoline.isBpf() ? use.trampoline.address : null;
    }

    static void addUsers(Use use, List<User> users) {
        Callback callback = use.callback;
        if (callback == null) {
            String name = switch (use.mechanism) {
                case LIVEPATCH -> "klp_ftrace_handler";
                case KPROBE, BPF, FTRACE -> null;
            };
            String owner = use.mechanism == Mechanism.FTRACE ? null : Callback.KERNEL;
            users.add(new User(name, owner, use.patch, null, false, null, use.origin));
        } else if (callback.programs().isEmpty()) {
            users.add(new User(callback.name(), callback.owner(), use.patch, null, false, null, use.origin));
        } else {
            for (String program : callback.programs()) {
                Actor holder = callback.holders.get(program);
                users.add(new User(
                        program, callback.owner(), null, program, callback.programsInferred(), holder, use.origin));
            }
        }
    }
}
