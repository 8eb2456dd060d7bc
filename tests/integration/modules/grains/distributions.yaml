# The fields of each distribution's release files that grains depend on, and the grains that Salt derives:
# os, os_family, osfullname, osrelease, oscodename, osfinger.
debian-12:
  grains: [Debian, Debian, Debian GNU/Linux, "12", bookworm, Debian-12]
  debian_version: "12.5\n"
  os-release: |
    PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"
    NAME="Debian GNU/Linux"
    VERSION_ID="12"
    VERSION="12 (bookworm)"
    VERSION_CODENAME=bookworm
    ID=debian
debian-sid:
  grains: [Debian, Debian, Debian GNU/Linux, forky/sid, forky, Debian-forky/sid]
  debian_version: "forky/sid\n"
  os-release: |
    PRETTY_NAME="Debian GNU/Linux forky/sid"
    NAME="Debian GNU/Linux"
    VERSION_CODENAME=forky
    ID=debian
proxmox-9:
  grains: [Debian, Debian, Debian GNU/Linux, "13", trixie, Debian-13]
  debian_version: "13.1\n"
  os-release: |
    PRETTY_NAME="Debian GNU/Linux 13 (trixie)"
    NAME="Debian GNU/Linux"
    VERSION_ID="13"
    VERSION="13 (trixie)"
    VERSION_CODENAME=trixie
    DEBIAN_VERSION_FULL=13.1
    ID=debian
raspbian-11:
  grains: [Raspbian, Debian, Raspbian GNU/Linux, "11", bullseye, Raspbian-11]
  os-release: |
    PRETTY_NAME="Raspbian GNU/Linux 11 (bullseye)"
    NAME="Raspbian GNU/Linux"
    VERSION_ID="11"
    VERSION="11 (bullseye)"
    VERSION_CODENAME=bullseye
    ID=raspbian
    ID_LIKE=debian
ubuntu-24.04:
  grains: [Ubuntu, Debian, Ubuntu, "24.04", noble, Ubuntu-24.04]
  lsb-release: |
    DISTRIB_ID=Ubuntu
    DISTRIB_RELEASE=24.04
    DISTRIB_CODENAME=noble
    DISTRIB_DESCRIPTION="Ubuntu 24.04.1 LTS"
  os-release: |
    PRETTY_NAME="Ubuntu 24.04.1 LTS"
    NAME="Ubuntu"
    VERSION_ID="24.04"
    VERSION="24.04.1 LTS (Noble Numbat)"
    VERSION_CODENAME=noble
    ID=ubuntu
    ID_LIKE=debian
mint-21:
  grains: [Mint, Debian, Linux Mint, "21.3", virginia, Linux Mint-21]
  lsb-release: |
    DISTRIB_ID=LinuxMint
    DISTRIB_RELEASE=21.3
    DISTRIB_CODENAME=virginia
    DISTRIB_DESCRIPTION="Linux Mint 21.3 Virginia"
  os-release: |
    NAME="Linux Mint"
    VERSION="21.3 (Virginia)"
    ID=linuxmint
    ID_LIKE="ubuntu debian"
    PRETTY_NAME="Linux Mint 21.3"
    VERSION_ID="21.3"
    VERSION_CODENAME=virginia
rhel-9:
  grains: [RedHat, RedHat, Red Hat Enterprise Linux, "9.4", Plow, Red Hat Enterprise Linux-9]
  redhat-release: "Red Hat Enterprise Linux release 9.4 (Plow)\n"
  os-release: |
    NAME="Red Hat Enterprise Linux"
    VERSION="9.4 (Plow)"
    ID="rhel"
    ID_LIKE="fedora"
    VERSION_ID="9.4"
    PRETTY_NAME="Red Hat Enterprise Linux 9.4 (Plow)"
    CPE_NAME="cpe:/o:redhat:enterprise_linux:9::baseos"
centos-7:
  grains: [CentOS, RedHat, CentOS Linux, 7.9.2009, CentOS Linux 7 (Core), CentOS Linux-7]
  centos-release: "CentOS Linux release 7.9.2009 (Core)\n"
  os-release: |
    NAME="CentOS Linux"
    VERSION="7 (Core)"
    ID="centos"
    ID_LIKE="rhel fedora"
    VERSION_ID="7"
    PRETTY_NAME="CentOS Linux 7 (Core)"
    CPE_NAME="cpe:/o:centos:centos:7"
centos-stream-9:
  grains: [CentOS Stream, RedHat, CentOS Stream, "9", CentOS Stream 9, CentOS Stream-9]
  centos-release: "CentOS Stream release 9\n"
  os-release: |
    NAME="CentOS Stream"
    VERSION="9"
    ID="centos"
    ID_LIKE="rhel fedora"
    VERSION_ID="9"
    PRETTY_NAME="CentOS Stream 9"
rocky-9:
  grains: [Rocky, RedHat, Rocky Linux, "9.4", Blue Onyx, Rocky Linux-9]
  os-release: |
    NAME="Rocky Linux"
    VERSION="9.4 (Blue Onyx)"
    ID="rocky"
    ID_LIKE="rhel centos fedora"
    VERSION_ID="9.4"
    PRETTY_NAME="Rocky Linux 9.4 (Blue Onyx)"
almalinux-8:
  grains: [AlmaLinux, RedHat, AlmaLinux, "8.10", Cerulean Leopard, AlmaLinux-8]
  os-release: |
    NAME="AlmaLinux"
    VERSION="8.10 (Cerulean Leopard)"
    ID="almalinux"
    ID_LIKE="rhel centos fedora"
    VERSION_ID="8.10"
    PRETTY_NAME="AlmaLinux 8.10 (Cerulean Leopard)"
oracle-9:
  grains: [OEL, RedHat, Oracle Linux Server, "9.3", Oracle Linux Server 9.3, Oracle Linux Server-9]
  os-release: |
    NAME="Oracle Linux Server"
    VERSION="9.3"
    ID="ol"
    ID_LIKE="fedora"
    VERSION_ID="9.3"
    PRETTY_NAME="Oracle Linux Server 9.3"
amazon-2023:
  grains: [Amazon, RedHat, Amazon Linux, "2023", Amazon Linux 2023.5.20240805, Amazon Linux-2023]
  os-release: |
    NAME="Amazon Linux"
    VERSION="2023"
    ID="amzn"
    ID_LIKE="fedora"
    VERSION_ID="2023"
    PRETTY_NAME="Amazon Linux 2023.5.20240805"
fedora-40:
  grains: [Fedora, RedHat, Fedora Linux, "40", "", Fedora Linux-40]
  os-release: |
    NAME="Fedora Linux"
    VERSION="40 (Server Edition)"
    ID=fedora
    VERSION_ID=40
    VERSION_CODENAME=""
    PRETTY_NAME="Fedora Linux 40 (Server Edition)"
sles-15:
  grains: [SUSE, Suse, SLES, "15.5", SUSE Linux Enterprise Server 15 SP5, SLES-15]
  os-release: |
    NAME="SLES"
    VERSION="15-SP5"
    VERSION_ID="15.5"
    PRETTY_NAME="SUSE Linux Enterprise Server 15 SP5"
    ID="sles"
    ID_LIKE="suse"
    CPE_NAME="cpe:/o:suse:sles:15:sp5"
leap-15:
  grains: [SUSE, Suse, Leap, "15.6", openSUSE Leap 15.6, Leap-15]
  os-release: |
    NAME="openSUSE Leap"
    VERSION="15.6"
    ID="opensuse-leap"
    ID_LIKE="suse opensuse"
    VERSION_ID="15.6"
    PRETTY_NAME="openSUSE Leap 15.6"
    CPE_NAME="cpe:/o:opensuse:leap:15.6"
tumbleweed:
  grains: [SUSE, Suse, openSUSE Tumbleweed, "20240801", openSUSE Tumbleweed, openSUSE Tumbleweed-20240801]
  os-release: |
    NAME="openSUSE Tumbleweed"
    # VERSION="20240801"
    ID="opensuse-tumbleweed"
    ID_LIKE="opensuse suse"
    VERSION_ID="20240801"
    PRETTY_NAME="openSUSE Tumbleweed"
    CPE_NAME="cpe:2.3:o:opensuse:tumbleweed:20240801:*:*:*:*:*:*:*"
alpine-3:
  grains: [Alpine, Alpine, Alpine Linux, 3.20.2, Alpine Linux v3.20, Alpine Linux-3]
  os-release: |
    NAME="Alpine Linux"
    ID=alpine
    VERSION_ID=3.20.2
    PRETTY_NAME="Alpine Linux v3.20"
arch:
  grains: [Arch, Arch, Arch Linux, "", Arch Linux, null]
  arch-release: ""
  os-release: |
    NAME="Arch Linux"
    PRETTY_NAME="Arch Linux"
    ID=arch
    BUILD_ID=rolling
manjaro:
  grains: [Manjaro, Arch, Manjaro Linux, 24.0.6, Wynsdey, Manjaro Linux-24]
  lsb-release: |
    DISTRIB_ID="ManjaroLinux"
    DISTRIB_RELEASE="24.0.6"
    DISTRIB_CODENAME="Wynsdey"
    DISTRIB_DESCRIPTION="Manjaro Linux"
  os-release: |
    NAME="Manjaro Linux"
    PRETTY_NAME="Manjaro Linux"
    ID=manjaro
    ID_LIKE=arch
    BUILD_ID=rolling
