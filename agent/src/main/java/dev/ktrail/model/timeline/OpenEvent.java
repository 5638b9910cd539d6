package dev.ktrail.model.timeline;

/** Part of the timeline that may still grow or change. Sealing consults nothing but what it has gathered. */
interface OpenEvent {

    /** How long a thread must leave text alone for its action to be over. */
    long QUIET_NS = 300_000_000L;

    /** The same for an action whose steps are slow. */
    long PATIENT_NS = 2_000_000_000L;

    /** The longest that one action may hold up the timeline. */
    long MAX_NS = 120_000_000_000L;

    /** The record time from which it can no longer change. */
    long deadlineNs();

    void seal();
}
