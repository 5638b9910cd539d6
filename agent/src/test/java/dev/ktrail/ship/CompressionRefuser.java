package dev.ktrail.ship;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.ApiVersionsResponse;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.utils.Utils;

/**
 * Speaks enough of Kafka's protocol to refuse every batch for its one topic with an error, as Event Hubs refuses a
 * compressed one. A real broker takes any compression.
 */
final class CompressionRefuser implements AutoCloseable {
    static final String TOPIC = "hub";

    private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final Errors refusal;

    CompressionRefuser(Errors refusal) throws IOException {
        this.refusal = refusal;
        Thread.startVirtualThread(this::serve);
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void serve() {
        try (Socket client = listener.accept()) {
            Thread.startVirtualThread(this::serve);
            DataInputStream in = new DataInputStream(client.getInputStream());
            DataOutputStream out = new DataOutputStream(client.getOutputStream());
            while (true) {
                ByteBuffer request = ByteBuffer.wrap(in.readNBytes(in.readInt()));
                RequestHeader header = RequestHeader.parse(request);
                ByteBuffer response = RequestUtils.serialize(
                        header.toResponseHeader().data(),
                        header.toResponseHeader().headerVersion(),
                        answer(header, request),
                        header.apiVersion());
                out.writeInt(response.remaining());
                out.write(Utils.toArray(response));
            }
        } catch (IOException closed) {
            // The client or the test is done.
        }
    }

    private ApiMessage answer(RequestHeader header, ByteBuffer body) {
        return switch (header.apiKey()) {
            case API_VERSIONS -> versions();
            case METADATA -> metadata();
            case INIT_PRODUCER_ID -> new InitProducerIdResponseData().setProducerId(1);
            default ->
                AbstractRequest.parseRequest(header.apiKey(), header.apiVersion(), new ByteBufferAccessor(body))
                        .request
                        .getErrorResponse(0, refusal.exception())
                        .data();
        };
    }

    private static ApiVersionsResponseData versions() {
        ApiVersionsResponseData versions = new ApiVersionsResponseData();
        for (ApiKeys key : List.of(ApiKeys.API_VERSIONS, ApiKeys.METADATA, ApiKeys.INIT_PRODUCER_ID, ApiKeys.PRODUCE)) {
            versions.apiKeys().add(ApiVersionsResponse.toApiVersion(key));
        }
        return versions;
    }

    private MetadataResponseData metadata() {
        MetadataResponseData metadata = new MetadataResponseData();
        metadata.brokers().add(new MetadataResponseBroker().setHost("127.0.0.1").setPort(listener.getLocalPort()));
        metadata.topics()
                .add(new MetadataResponseTopic()
                        .setName(TOPIC)
                        .setTopicId(Uuid.ONE_UUID)
                        .setPartitions(List.of(new MetadataResponsePartition())));
        return metadata;
    }
}
