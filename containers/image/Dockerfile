# Built by ./build, which assembles rootfs/ from the distribution and this machine's libc. Nothing is pulled.
FROM scratch
COPY rootfs/ /
ENV PATH=/opt/ktrail/bin:/bin
VOLUME /var/lib/ktrail
ENTRYPOINT ["/opt/ktrail/bin/ktrail"]
CMD ["record", "--config", "/etc/ktrail/ktrail.yaml"]
