package dev.ktrail.output.report;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Units;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.output.Out;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The page. Its verdict is plain HTML, so it shows where a ticket system blocks scripts. Its content security policy
 * admits the page's own script and style, by hash, and nothing else.
 */
public final class Report {
    private static final List<String> SCRIPTS = List.of(
            "common.js",
            "canvas.js",
            "search.js",
            "axis.js",
            "lanes.js",
            "painter.js",
            "timeline.js",
            "table.js",
            "hooks.js",
            "changes.js",
            "code.js",
            "probes.js",
            "flame.js",
            "print.js",
            "main.js");
    private static final List<String> STYLES =
            List.of("theme.css", "page.css", "drawings.css", "tables.css", "print.css");
    private static final Pattern SLOT = Pattern.compile("\\{\\{(\\w+)}}");

    private final Findings findings;
    private final Redaction redaction;

    /** @param addresses whether kernel addresses and machine code go in */
    public Report(Context context, TimeRange range, boolean addresses) {
        this.findings = new Findings(context, range, addresses);
        this.redaction = new Redaction(addresses);
    }

    public KernelModel model() {
        return findings.model;
    }

    /** What feeds this from a decoder. Read the recording over {@link Timeline#toRead} of the range. */
    public Listener listener() {
        return findings.listener();
    }

    /** Valid once the page has been written. */
    public boolean foundUnexplained() {
        return findings.anyUnexplained()
                || !findings.alarms.subjects(Alarms.Fault.HIDDEN_MODULE).isEmpty();
    }

    /** Writes the page, once the recording has been read, and returns its headline. */
    public String write(Out out, List<BatchSource.Damage> damage, String version) {
        if (findings.coverage.isEmpty()) {
            throw new KtrailException(
                    "cannot make a report: nothing is recorded in that range; see `ktrail info` for what is");
        }
        findings.finish();
        Verdict verdict = Verdict.of(findings, damage);
        String style = joined(STYLES);
        String script = "\"use strict\";\n" + joined(SCRIPTS);
        String template = resource("report.html");
        Matcher slot = SLOT.matcher(template);
        int done = 0;
        while (slot.find()) {
            out.put(template.substring(done, slot.start()));
            done = slot.end();
            switch (slot.group(1)) {
                case "policy" ->
                    out.put("default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(style)
                            + "; script-src " + hash(script));
                case "style" -> out.put(style);
                case "script" -> out.put(script);
                case "data" -> PageData.write(findings, damage, new PageJson(out, findings.coverage, redaction));
                case "host" ->
                    out.put(html(
                            Objects.requireNonNullElse(findings.coverage.run().host(), "unknown host")));
                case "facts" -> facts().forEach(fact -> out.put(element("li", "", fact)));
                case "verdict" -> verdict(out, verdict);
                case "colophon" ->
                    out.put(html("Made by ktrail " + version + ". "
                            + (redaction.showsAddresses()
                                    ? "It holds kernel addresses."
                                    : "Kernel addresses and machine code are left out.")));
                default -> throw new IllegalStateException("the page has the unknown slot " + slot.group());
            }
        }
        out.put(template.substring(done));
        return redaction.text(verdict.headline());
    }

    private List<String> facts() {
        ReportScope coverage = findings.coverage;
        List<String> facts = new ArrayList<>();
        facts.add("Linux " + Objects.requireNonNullElse(coverage.run().kernelRelease(), "of unknown release"));
        facts.add(findings.clock.period());
        facts.add(Units.formatDuration(coverage.toNs() - coverage.fromNs()));
        if (coverage.runs() > 1) {
            facts.add(Phrases.count(coverage.runs(), "run") + ", " + Phrases.count(coverage.boots(), "boot"));
        }
        facts.add("recorded by " + Objects.requireNonNullElse(coverage.run().recorder(), "an unknown program"));
        return facts;
    }

    private void verdict(Out out, Verdict verdict) {
        out.put(element("h2", "headline " + label(verdict.tone()), verdict.headline()))
                .put("<div class=\"cards\">");
        for (Card card : verdict.cards()) {
            out.put("<article class=\"card " + label(card.tone()) + "\">").put(element("h3", "", card.title()));
            out.put(element("p", "figure", card.figure()))
                    .put(element("p", "caption", card.caption()))
                    .put("<ul>");
            card.lines().forEach(line -> out.put(element("li", "", line)));
            out.put("</ul></article>");
        }
        out.put("</div>");
    }

    private static String label(Card.Tone tone) {
        return tone.name().toLowerCase(Locale.ROOT);
    }

    private String element(String tag, String classes, String text) {
        return "<" + tag + (classes.isEmpty() ? "" : " class=\"" + classes + "\"") + ">" + html(text) + "</" + tag
                + ">";
    }

    /** For an element's content; no name ever goes into an attribute. */
    private String html(String text) {
        return redaction.text(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }

    private static String joined(List<String> names) {
        return names.stream().map(Report::resource).collect(Collectors.joining("\n"));
    }

    private static String resource(String name) {
        try (InputStream in = Objects.requireNonNull(Report.class.getResourceAsStream(name), name)) {
            // A browser hashes the text with its line ends normalised.
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String hash(String text) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8));
            return "'sha256-" + Base64.getEncoder().encodeToString(digest) + "'";
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }
}
