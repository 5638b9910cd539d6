package dev.ktrail.cli;

import dev.ktrail.output.metrics.ListenAddress;

/** The value of {@code --listen}. */
final class AddressConverter extends Converters.Parsing<ListenAddress> {
    @Override
    ListenAddress parse(String text) {
        return ListenAddress.parse(text);
    }
}
