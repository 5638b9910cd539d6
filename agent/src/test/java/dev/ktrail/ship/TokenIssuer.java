package dev.ktrail.ship;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Instant;
import java.util.Base64;

/** An OAuth server on loopback: it gives anyone a signed token at /token, and its key at /keys. */
final class TokenIssuer implements AutoCloseable {
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    TokenIssuer() throws IOException {
        try {
            serve();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private void serve() throws GeneralSecurityException {
        KeyPair keys = KeyPairGenerator.getInstance("RSA").generateKeyPair();
        RSAPublicKey key = (RSAPublicKey) keys.getPublic();
        String keySet = """
                {"keys":[{"kty":"RSA","kid":"1","alg":"RS256","n":"%s","e":"%s"}]}""".formatted(
                        encode(key.getModulus().toByteArray()),
                        encode(key.getPublicExponent().toByteArray()));
        String answer = "{\"access_token\":\"" + token(keys) + "\"}";
        server.createContext("/keys", exchange -> send(exchange, keySet));
        server.createContext("/token", exchange -> send(exchange, answer));
        server.start();
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private static String token(KeyPair keys) throws GeneralSecurityException {
        long now = Instant.now().getEpochSecond();
        String claims = """
                {"iss":"test","aud":"kafka","sub":"ktrail","iat":%d,"exp":%d}""".formatted(now, now + 86_400);
        String signed =
                encode("{\"alg\":\"RS256\",\"kid\":\"1\"}".getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
        Signature signature = Signature.getInstance("SHA256withRSA");
        signature.initSign(keys.getPrivate());
        signature.update(signed.getBytes(UTF_8));
        return signed + "." + encode(signature.sign());
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static void send(HttpExchange exchange, String json) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(200, json.length());
            exchange.getResponseBody().write(json.getBytes(UTF_8));
        }
    }
}
