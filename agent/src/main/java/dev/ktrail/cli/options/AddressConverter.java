package dev.ktrail.cli.options;

import dev.ktrail.output.metrics.ListenAddress;

/** The value of {@code --listen}. */
public final class AddressConverter extends Converters.Parsing<ListenAddress> {
    @Override
    ListenAddress parse(String text) {
        return ListenAddress.parse(text);
    }
}
