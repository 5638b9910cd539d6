package dev.ktrail.daemon.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Result;

/** What {@code doctor --format json} printed. */
record Report(Result result) {

    Report exits(int status) {
        result.expect(status);
        return this;
    }

    /** Some check of that name has this status and says all these words. */
    Report has(String name, String status, String... words) {
        assertThat(result.json("check"))
                .as(result.toString())
                .filteredOn(check -> name.equals(check.get("name")))
                .anySatisfy(check -> {
                    assertThat(check).containsEntry("status", status);
                    for (String word : words) {
                        assertThat((String) check.get("detail")).contains(word);
                    }
                });
        return this;
    }

    Report passes(String... names) {
        for (String name : names) {
            has(name, "ok");
        }
        return this;
    }
}
