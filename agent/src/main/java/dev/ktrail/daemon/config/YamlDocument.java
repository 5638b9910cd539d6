package dev.ktrail.daemon.config;

import dev.ktrail.format.UsageException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Turns a file into a tree of YAML nodes with their lines. No object is constructed, so a tag can load no class. */
final class YamlDocument {
    /** Room for a rule on every function of the kernel. */
    static final int MAX_BYTES = 8 << 20;

    private static final int MAX_DEPTH = 20;
    private static final int LONGEST_EXCERPT = 60;

    private YamlDocument() {}

    static Value read(Path file) {
        String text = decode(bytes(file));
        refuseControlCharacters(file, text);
        try {
            return new Value(file, "", compose(file, text));
        } catch (MarkedYAMLException e) {
            throw syntaxError(file, text, e);
        } catch (YAMLException e) {
            throw error(file, 1, "this is not usable YAML: " + e.getMessage());
        }
    }

    static UsageException error(Path file, int line, String problem) {
        return new UsageException(file + ":" + line + ": " + problem);
    }

    static String excerpt(String text) {
        return text.length() <= LONGEST_EXCERPT ? text : text.substring(0, LONGEST_EXCERPT) + "...";
    }

    private static byte[] bytes(Path file) {
        try (InputStream in = new FileInputStream(file.toFile())) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new UsageException("cannot read the configuration " + file + ": it is larger than "
                        + (MAX_BYTES >> 20) + " MiB; check the path, or shorten its rules with globs");
            }
            return bytes;
        } catch (IOException e) {
            throw new UsageException(
                    "cannot read the configuration " + e.getMessage() + "; check the path after --config");
        }
    }

    /**
     * UTF-8, or the UTF-16 that Windows tools write. Other encodings pass while they differ in comments alone. Marks of
     * byte order go wherever they are, since files get concatenated, and so does DOS's end-of-file character.
     */
    private static String decode(byte[] bytes) {
        Charset charset = StandardCharsets.UTF_8;
        if (bytes.length >= 2) {
            if (bytes[0] == (byte) 0xfe || (bytes[0] == 0 && bytes[1] != 0)) {
                charset = StandardCharsets.UTF_16BE;
            } else if (bytes[0] == (byte) 0xff || (bytes[0] != 0 && bytes[1] == 0)) {
                charset = StandardCharsets.UTF_16LE;
            }
        }
        return new String(bytes, charset)
                .replace("\ufeff", "")
                // Text pasted from a web page has no-break spaces, which YAML takes for letters.
                .replace('\u00a0', ' ')
                .replaceAll("\r+\n?", "\n")
                .replaceFirst("\u001a\\s*\\z", "")
                // The scanner takes a tab before a line's end or a comment for indentation.
                .replaceAll("(?m)(?<![ \t])[ \t]++$|^[ \t]++(?=#)", "");
    }

    private static void refuseControlCharacters(Path file, String text) {
        int line = 1;
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int character = text.codePointAt(at);
            if (!StreamReader.isPrintable(character)) {
                throw error(
                        file, line, "found the control character U+%04X; is this a text file?".formatted(character));
            }
            line += character == '\n' ? 1 : 0;
        }
    }

    private static @Nullable Node compose(Path file, String text) {
        LoaderOptions limits = new LoaderOptions();
        limits.setCodePointLimit(MAX_BYTES);
        limits.setNestingDepthLimit(MAX_DEPTH);
        limits.setMergeOnCompose(true);
        Composer composer = new Composer(new ParserImpl(new StreamReader(text), limits), new Resolver(), limits);
        Node found = null;
        while (composer.checkNode()) {
            Node document = composer.getNode();
            if (!document.getTag().equals(Tag.NULL)) {
                if (found != null) {
                    throw new Value(file, "", document).error("a second document starts here; remove the '---' above");
                }
                found = document;
            }
        }
        return found;
    }

    private static UsageException syntaxError(Path file, String text, MarkedYAMLException e) {
        // An unclosed quote or a key without its colon shows only later: the place to mend is where it began.
        boolean foundLate = e.getContext() != null && e.getContext().matches("while scanning a (simple|quoted).*");
        Mark mark = foundLate ? e.getContextMark() : Objects.requireNonNullElse(e.getProblemMark(), e.getContextMark());
        String line = text.lines().skip(mark.getLine()).findFirst().orElse("");
        String remedy;
        if (line.contains("\t")) {
            remedy = "use spaces, not tabs";
        } else if (line.startsWith("```")) {
            remedy = "remove the Markdown fence";
        } else if (line.matches(".*[:-] +[*\\[!&%@`].*")) {
            remedy = "put a value that starts with * [ ! or & in quotes";
        } else {
            remedy = "check the indentation, the quotes, and that each key has a colon and a space after it";
        }
        return error(
                file,
                mark.getLine() + 1,
                "this is not valid YAML (" + e.getProblem() + ") at '" + excerpt(line.strip()) + "'; " + remedy);
    }
}
