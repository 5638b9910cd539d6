package dev.ktrail.format.fact;

/**
 * The records from here on may be of modules that no listing has yet: the read that they waited for took too long.
 *
 * @param sinceNs a read that began later is up to date again
 */
public record ModulesOverdue(long sinceNs) implements KernelFact {
    @Override
    public String checkpointKey() {
        return "modules-overdue";
    }
}
