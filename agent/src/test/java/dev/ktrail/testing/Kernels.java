package dev.ktrail.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The kernels of a {@link GuestTest}, or of all those in a class that name none themselves. */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
public @interface Kernels {
    /** Where {@code ./check} runs it. */
    String[] value();

    /**
     * Whether it holds on any kernel. It then also runs on all of the matrix with {@code -Dktrail.matrix}, and on just
     * those of {@code -Dktrail.kernels=6.18,7.2}. For other tests that option is a filter.
     */
    boolean portable() default false;
}
