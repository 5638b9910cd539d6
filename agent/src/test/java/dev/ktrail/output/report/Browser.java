package dev.ktrail.output.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.output.Escapes;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Scratch;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Headless Chromium with one tab, driven through the DevTools protocol on a pair of pipes, so that it opens no port. */
final class Browser implements AutoCloseable {
    private static final List<String> FLAGS = List.of(
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--remote-debugging-pipe");

    private final Process process;
    private final BlockingQueue<String> inbox = new LinkedBlockingQueue<>();
    private final List<String> complaints = new ArrayList<>();
    private final List<String> requests = new ArrayList<>();
    private String session = "";
    private long lastId;
    private boolean loaded;

    Browser() throws IOException {
        Path profile = Scratch.directory("chromium");
        List<String> command =
                new ArrayList<>(List.of("sh", "-c", "exec \"$@\" 3<&0 4>&1 < /dev/null >&2", "sh", "chromium"));
        command.addAll(FLAGS);
        command.add("--user-data-dir=" + profile);
        if (Files.getAttribute(profile, "unix:uid").equals(0)) {
            command.add("--no-sandbox");
        }
        process = new ProcessBuilder(command)
                .redirectError(profile.resolve("stderr").toFile())
                .start();
        Thread.ofPlatform().daemon().start(this::receive);
        Object tab = call("Target.createTarget", "'url':'about:blank'").get("targetId");
        session = (String) call("Target.attachToTarget", "'flatten':true,'targetId':'" + tab + "'")
                .get("sessionId");
        Stream.of("Page", "Runtime", "Log", "Network").forEach(domain -> call(domain + ".enable", ""));
    }

    void open(Path file) {
        complaints.clear();
        requests.clear();
        loaded = false;
        call("Page.navigate", "'url':'" + file.toUri() + "'");
        while (!loaded) {
            next();
        }
        settle();
    }

    /** Script errors, violations of the page's policy, and dialogs, since the page was opened. */
    List<String> complaints() {
        eval("0");
        return complaints;
    }

    List<String> requests() {
        return requests;
    }

    @Nullable
    Object eval(String script) {
        Map<String, Object> answer = send(
                "Runtime.evaluate",
                "\"returnByValue\":true,\"awaitPromise\":true,\"expression\":\"" + Escapes.forJson(script) + "\"");
        assertThat(answer).doesNotContainKey("exceptionDetails");
        return Json.map(answer.get("result")).get("value");
    }

    /** The rendered text of the first element that matches. */
    String text(String selector) {
        return String.valueOf(eval("document.querySelector('" + selector + "').innerText"));
    }

    long count(String selector) {
        return (Long) eval("document.querySelectorAll('" + selector + "').length");
    }

    void search(String words) {
        eval("document.getElementById('search').select()");
        send("Input.insertText", "\"text\":\"" + Escapes.forJson(words) + "\"");
    }

    void click(String selector) {
        mouse("mousePressed", selector, 0.5, 5);
        mouse("mouseReleased", selector, 0.5, 5);
    }

    /** A mouse event at a part of an element's width, and some pixels below its top. */
    void mouse(String type, String selector, double across, int down) {
        List<?> point = (List<?>) eval("""
                { const node = document.querySelector('%s');
                  node.scrollIntoView({block: 'nearest'});
                  const box = node.getBoundingClientRect();
                  [box.left + box.width * %s, box.top + %d] }""".formatted(selector, across, down));
        String button = type.equals("mouseMoved") ? "" : ",'button':'left','clickCount':1";
        call("Input.dispatchMouseEvent", "'type':'" + type + "','x':" + point.get(0) + ",'y':" + point.get(1) + button);
    }

    /** The rendered text of each element that matches, with single spaces. */
    List<String> texts(String selector) {
        return strings("[...document.querySelectorAll('" + selector + "')].map(node => node.innerText)").stream()
                .map(text -> text.strip().replaceAll("\\s+", " "))
                .toList();
    }

    /** For a script that gives an array. */
    List<String> strings(String script) {
        return ((List<?>) eval(script)).stream().map(String::valueOf).toList();
    }

    double number(String script) {
        return ((Number) eval(script)).doubleValue();
    }

    /** Presses keys, named as in a {@code KeyboardEvent}, wherever the focus is. */
    void press(String... keys) {
        for (String key : keys) {
            call("Input.dispatchKeyEvent", "'type':'keyDown','key':'" + key + "'");
            call("Input.dispatchKeyEvent", "'type':'keyUp','key':'" + key + "'");
        }
    }

    /** A frame later, when what observes sizes or scrolling has run. */
    void settle() {
        eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(0))))");
    }

    void resize(int width, int height) {
        call(
                "Emulation.setDeviceMetricsOverride",
                "'width':" + width + ",'height':" + height + ",'deviceScaleFactor':1,'mobile':false");
        settle();
    }

    /** The page as a PDF. */
    byte[] print() {
        return Base64.getDecoder().decode((String) call("Page.printToPDF", "").get("data"));
    }

    void prefer(String scheme) {
        call("Emulation.setEmulatedMedia", "'features':[{'name':'prefers-color-scheme','value':'" + scheme + "'}]");
    }

    /** {@code parameters} are JSON members, with single quotes. */
    private Map<String, Object> call(String method, String parameters) {
        return send(method, parameters.replace('\'', '"'));
    }

    private Map<String, Object> send(String method, String parameters) {
        String tab = session.isEmpty() ? "" : ",\"sessionId\":\"" + session + "\"";
        String request =
                "{\"id\":" + ++lastId + tab + ",\"method\":\"" + method + "\",\"params\":{" + parameters + "}}\0";
        try {
            process.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Map<String, Object> message = next();
        while (!Objects.equals(message.get("id"), lastId)) {
            message = next();
        }
        assertThat(message).doesNotContainKey("error");
        return Json.map(message.get("result"));
    }

    private Map<String, Object> next() {
        String text;
        try {
            text = inbox.poll(Await.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        assertThat(text).as("an answer from Chromium").isNotEmpty();
        Map<String, Object> message = Json.object(text);
        switch (String.valueOf(message.get("method"))) {
            case "Page.loadEventFired" -> loaded = true;
            case "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening" -> complaints.add(text);
            case "Network.requestWillBeSent" ->
                requests.add((String)
                        Json.map(Json.map(message.get("params")).get("request")).get("url"));
            default -> {}
        }
        return message;
    }

    private void receive() {
        ByteArrayOutputStream message = new ByteArrayOutputStream();
        try (InputStream in = new BufferedInputStream(process.getInputStream())) {
            for (int next = in.read(); next >= 0; next = in.read()) {
                if (next == 0) {
                    inbox.add(message.toString(StandardCharsets.UTF_8));
                    message.reset();
                } else {
                    message.write(next);
                }
            }
        } catch (IOException e) {
            // Chromium has gone, which the empty message tells whoever waits.
        }
        inbox.add("");
    }

    /** Chromium ends when its pipe does. */
    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        try {
            Await.until("Chromium has ended", () -> !process.isAlive());
        } finally {
            process.destroyForcibly();
        }
    }
}
