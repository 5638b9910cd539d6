package dev.ktrail.symbols;

import java.util.function.IntPredicate;

/** Binary search by index, for the bound that {@code Arrays.binarySearch} does not give among equal addresses. */
public final class Bisection {
    private Bisection() {}

    /** The first index at which {@code holds}, or {@code size}. Once it holds, it must hold for all later ones. */
    public static int first(int size, IntPredicate holds) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (holds.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
