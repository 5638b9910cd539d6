package dev.ktrail.format.fact;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;

/** A record class's components with their stored names, looked up once. */
record RecordShape(List<RecordComponent> components, List<String> names, Constructor<?> constructor) {
    private static final ClassValue<RecordShape> SHAPES = new ClassValue<>() {
        @Override
        protected RecordShape computeValue(Class<?> type) {
            List<RecordComponent> components = List.of(type.getRecordComponents());
            String[] names = new String[components.size()];
            Class<?>[] types = new Class<?>[names.length];
            for (int i = 0; i < names.length; i++) {
                names[i] = snakeCase(components.get(i).getName());
                types[i] = components.get(i).getType();
            }
            try {
                return new RecordShape(components, Arrays.asList(names), type.getDeclaredConstructor(types));
            } catch (NoSuchMethodException e) {
                throw new IllegalStateException("every record has a canonical constructor", e);
            }
        }
    };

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
