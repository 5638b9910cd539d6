package dev.ktrail.testing;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;
import org.junit.jupiter.api.extension.TestTemplateInvocationContextProvider;

/**
 * Runs {@link GuestTest}s. A shared guest stays up until the test JVM ends, since an idle one costs next to nothing. It
 * is reset between test classes, and replaced if it has died.
 */
final class SharedGuests implements TestTemplateInvocationContextProvider {
    private record Lease(Guest guest, Class<?> user) {}

    private static final Map<Kernel, Lease> LEASES = new HashMap<>();

    @Override
    public boolean supportsTestTemplate(ExtensionContext context) {
        return context.getRequiredTestMethod().isAnnotationPresent(GuestTest.class);
    }

    @Override
    public boolean mayReturnZeroTestTemplateInvocationContexts(ExtensionContext context) {
        return true;
    }

    @Override
    public Stream<TestTemplateInvocationContext> provideTestTemplateInvocationContexts(ExtensionContext context) {
        Kernels kernels = Objects.requireNonNullElseGet(
                context.getRequiredTestMethod().getAnnotation(Kernels.class),
                () -> context.getRequiredTestClass().getAnnotation(Kernels.class));
        return names(kernels).distinct().map(Kernel::new).map(Invocation::new);
    }

    private static Stream<String> names(Kernels kernels) {
        Stream<String> usual = Stream.of(kernels.value());
        String chosen = System.getProperty("ktrail.kernels");
        if (chosen != null) {
            List<String> names = List.of(chosen.split(",", -1));
            return kernels.portable() ? names.stream() : usual.filter(names::contains);
        }
        return kernels.portable() && Boolean.getBoolean("ktrail.matrix")
                ? Stream.concat(usual, Kernel.MATRIX.stream())
                : usual;
    }

    private static synchronized Guest lease(Kernel kernel, Class<?> user) {
        Lease last = LEASES.get(kernel);
        boolean usable = last != null
                && last.guest().isUp()
                && (last.user() == user || last.guest().reset());
        if (last != null && !usable) {
            last.guest().close();
        }
        Guest guest = usable ? last.guest() : Guest.fresh(kernel).boot();
        LEASES.put(kernel, new Lease(guest, user));
        return guest;
    }

    private record Invocation(Kernel kernel) implements TestTemplateInvocationContext, ParameterResolver {
        @Override
        public String getDisplayName(int index) {
            return "Linux " + kernel;
        }

        @Override
        public List<Extension> getAdditionalExtensions() {
            return List.of(this);
        }

        @Override
        public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
            Class<?> type = parameter.getParameter().getType();
            return type == Guest.class || type == Kernel.class;
        }

        @Override
        public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
            return parameter.getParameter().getType() == Kernel.class
                    ? kernel
                    : lease(kernel, context.getRequiredTestClass());
        }
    }
}
