package dev.ktrail.ship;

import org.apache.kafka.common.security.plain.PlainLoginModule;

/** A login module that the distribution lacks, as a cloud's would be. */
public final class PluginLogin extends PlainLoginModule {}
