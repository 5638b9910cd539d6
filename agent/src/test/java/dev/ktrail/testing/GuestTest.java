package dev.ktrail.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * A test that runs once for each of its {@link Kernels}. A {@link Guest} parameter is that kernel's shared guest, which boots once
 * a JVM. A test that boots its own takes a {@link Kernel} instead.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Tag("guest")
@TestTemplate
@ExtendWith(SharedGuests.class)
public @interface GuestTest {}
