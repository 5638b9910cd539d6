package dev.ktrail.output.text;

import dev.ktrail.decode.Location;
import dev.ktrail.model.text.Disassembler.Line;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.TimeWriter;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Prints disassembly. In text a changed instruction has a {@code *}, and what it replaced follows after a {@code -}. */
public final class DisassemblyOutput {
    private static final int BYTES_COLUMN = 30;
    private static final String CHANGED = "\033[1;33m";
    private static final String FORMER = "\033[2m";
    private static final String PLAIN = "\033[0m";

    private final Out out;
    private final boolean colour;

    public DisassemblyOutput(Out out, boolean colour) {
        this.out = out;
        this.colour = colour;
    }

    public void text(Disassembly listing) {
        String name = listing.name();
        out.name(name == null ? "(no symbol)" : new Location(name, 0, listing.module()).describe());
        out.put(" at ")
                .address(listing.address())
                .put(", ")
                .decimal(listing.length())
                .put(" bytes, as of ");
        out.line(TimeWriter.local().millis(listing.at()));
        lines(listing.lines(), listing.address());
    }

    /** @param start the address from which offsets count */
    public void lines(List<Line> lines, long start) {
        for (Line line : lines) {
            print(line.changed() ? '*' : ' ', line.changed() ? CHANGED : "", line, start);
            for (Line former : line.was()) {
                print('-', FORMER, former, start);
            }
        }
    }

    public void json(Disassembly listing) {
        JsonLine json = new JsonLine(out);
        for (Line line : listing.lines()) {
            json.begin("instruction")
                    .at(listing.at())
                    .string("symbol", listing.name())
                    .number("offset", line.address() - listing.address())
                    .string("module", listing.module());
            fields(json, line).bool("changed", line.changed()).beginArray("was");
            for (Line former : line.was()) {
                fields(json.beginObject(null), former).endObject();
            }
            json.endArray().end();
        }
    }

    private static JsonLine fields(JsonLine json, Line line) {
        json.address("address", line.address())
                .number("length", line.length())
                .string("bytes", line.bytes())
                .string("text", line.bytes() == null ? null : line.text());
        return target(json, line);
    }

    static JsonLine target(JsonLine json, @Nullable Line line) {
        if (line == null || line.target() == null) {
            return json.unknown("target");
        }
        json.beginObject("target").address("address", line.target());
        return json.place(line.targetLocation()).endObject();
    }

    private void print(char mark, String style, Line line, long start) {
        boolean styled = colour && !style.isEmpty();
        String bytes = line.bytes();
        String shown = bytes == null
                ? "?? (" + line.length() + (line.length() == 1 ? " byte)" : " bytes)")
                : HexFormat.ofDelimiter(" ").formatHex(HexFormat.of().parseHex(bytes));
        out.put(styled ? style : "").put(mark).put(' ').address(line.address());
        out.put(pad(" <+0x" + Long.toHexString(line.address() - start) + ">", 12));
        out.put(pad(shown, BYTES_COLUMN)).put(line.text());
        Location target = line.targetLocation();
        if (target != null) {
            out.put("  <").name(target.describe()).put('>');
        }
        out.line(styled ? PLAIN : "");
    }

    private static String pad(String text, int width) {
        return text + " ".repeat(Math.max(1, width - text.length()));
    }
}
