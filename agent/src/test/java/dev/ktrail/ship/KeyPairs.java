package dev.ktrail.ship;

import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.List;

/** Self-signed certificates for servers and clients on loopback. */
final class KeyPairs {
    static final String PASSWORD = "correct-horse-battery";
    static final String ALIAS = "key";

    private KeyPairs() {}

    /** Makes a PKCS#12 store, which serves as the other side's trust store too. */
    static Path make(Path store) {
        Command.of(
                        Path.of(System.getProperty("java.home"), "bin", "keytool"),
                        List.of("-genkeypair", "-keyalg", "EC", "-dname", "CN=test", "-ext", "san=ip:127.0.0.1"),
                        List.of("-alias", ALIAS, "-storepass", PASSWORD, "-keystore", store))
                .run()
                .ok();
        return store;
    }
}
