package dev.ktrail.format.fact;

import com.fasterxml.jackson.core.io.SerializedString;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** A record class's components with their stored names, looked up once. */
final class RecordShape {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            return new RecordShape(type);
        }
    };

    final Part[] parts;
    final Constructor<?> constructor;

    /** One component. */
    static final class Part {
        final SerializedString name;
        final Type type;
        final Method accessor;
        private final RecordComponent component;

        /** Parsing annotations is slow, so it is left until a value is absent. */
        private volatile @Nullable Boolean optional;

        private Part(RecordComponent component) {
            this.component = component;
            name = new SerializedString(snakeCase(component.getName()).intern());
            type = component.getGenericType();
            accessor = component.getAccessor();
        }

        boolean isOptional() {
            Boolean known = optional;
            if (known == null) {
                known = component.getAnnotatedType().isAnnotationPresent(Nullable.class);
                optional = known;
            }
            return known;
        }
    }

    private RecordShape(Class<?> type) {
        RecordComponent[] components = type.getRecordComponents();
        parts = new Part[components.length];
        Class<?>[] types = new Class<?>[components.length];
        for (int i = 0; i < components.length; i++) {
            parts[i] = new Part(components[i]);
            types[i] = components[i].getType();
        }
        try {
            constructor = type.getDeclaredConstructor(types);
        } catch (NoSuchMethodException e) {
            throw new IllegalStateException("every record has a canonical constructor", e);
        }
    }

    /** Negative for an unknown name. Components are stored in order, so the search starts at the likely one. */
    int indexOf(String name, int likely) {
        for (int tried = 0; tried < parts.length; tried++) {
            int index = (likely + tried) % parts.length;
            if (parts[index].name.getValue().equals(name)) {
                return index;
            }
        }
        return -1;
    }

    static RecordShape of(Class<?> type) {
        return SHAPES.get(type);
    }

    static String snakeCase(String camel) {
        StringBuilder snake = new StringBuilder();
        for (int i = 0; i < camel.length(); i++) {
            char letter = camel.charAt(i);
            if (i > 0 && Character.isUpperCase(letter)) {
                snake.append('_');
            }
            snake.append(Character.toLowerCase(letter));
        }
        return snake.toString();
    }
}
