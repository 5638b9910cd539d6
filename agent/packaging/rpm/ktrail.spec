# Packs an unpacked tarball through its own `install`, as the .deb is. `make-rpm` defines tree and ktrail_version.

# The class archive is valid only while the jars keep their bytes and times, so nothing is stripped or repacked.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global source_date_epoch_from_changelog 0
%global clamp_mtime_to_source_date_epoch 0
%global build_mtime_policy %{nil}

# The runtime's libraries are private: they satisfy each other, and no other package.
%global __requires_exclude ^lib(java|jli|jvm|net|nio)[.]so

Name: ktrail
Version: %{ktrail_version}
Release: 1
Summary: Flight recorder for the Linux kernel's own code
# rpm demands the tag. This is SPDX's word for saying nothing.
License: NOASSERTION
ExclusiveArch: x86_64
AutoProv: no
Requires(pre): /usr/bin/getent /usr/sbin/groupadd /usr/sbin/useradd
Recommends: binutils

%description
Records every change that the kernel reports making to its text, and every hit
of the probes that an operator asks for, and says what is hooked, since when
and by whom. Needs no eBPF, kernel module or installed Java.

%install
DESTDIR=%{buildroot} '%{tree}/install' /usr
# rpm leaves out documentation where it is told to save space, but never a licence.
mkdir -p %{buildroot}/usr/share/licenses/ktrail
cp %{buildroot}/usr/share/doc/ktrail/THIRD-PARTY-NOTICES.txt %{buildroot}/usr/share/licenses/ktrail/

%files
%dir /etc/ktrail
%config(noreplace) /etc/ktrail/*
/usr/bin/ktrail
/usr/lib/ktrail
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/ktrail
%doc /usr/share/doc/ktrail
%doc /usr/share/man/man1/*
%license /usr/share/licenses/ktrail

%pre
getent group ktrail > /dev/null || groupadd --system ktrail
getent passwd ktrail > /dev/null ||
  useradd --system --gid ktrail --no-create-home --home-dir /var/lib/ktrail --shell /usr/sbin/nologin ktrail

# In each scriptlet, $1 is the number of versions that will be left installed.
%post
[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
if [ "$1" = 1 ] && command -v systemctl > /dev/null; then
  systemctl --quiet enable ktrail.service || true
  [ ! -d /run/systemd/system ] || systemctl start ktrail.service ||
    echo "ktrail did not start; see 'journalctl -u ktrail'" >&2
fi

%preun
if [ "$1" = 0 ] && command -v systemctl > /dev/null; then
  [ ! -d /run/systemd/system ] || systemctl stop ktrail-ship.service ktrail.service || true
  systemctl --quiet disable ktrail-ship.service ktrail.service || true
fi

%postun
if [ "$1" = 0 ]; then
  [ ! -d /run/systemd/system ] || systemctl daemon-reload || true
  # An audit trail is not the package's to destroy.
  [ ! -d /var/lib/ktrail ] || echo "ktrail: the recording in /var/lib/ktrail and its user are kept"
elif [ -d /run/systemd/system ]; then
  for unit in ktrail.service ktrail-ship.service; do
    # An enabled unit may have failed, and this upgrade may be what mends it.
    verb=try-restart
    ! systemctl --quiet is-enabled $unit || verb=restart
    systemctl $verb $unit || echo "$unit did not start; see 'journalctl -u $unit'" >&2
  done
fi
