name: DevStack

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  octavia:
    # It needs /dev/kvm and 16 GiB of memory, which GitHub's runners for public repositories have.
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - name: Make room, and remove the packages that DevStack clashes with
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
          sudo apt-get update
          sudo apt-get purge -y 'mysql-*' python3-simplejson python3-pyasn1-modules
          sudo rm -rf /var/lib/mysql
          # Docker's default would drop what the servers send to the internet.
          sudo iptables -P FORWARD ACCEPT
      - name: Install DevStack
        run: |
          git clone --depth 1 --branch stable/2025.1 https://opendev.org/openstack/devstack "$RUNNER_TEMP/devstack"
          cp tests/devstack/local.conf "$RUNNER_TEMP/devstack/"
          cd "$RUNNER_TEMP/devstack" && ./stack.sh
      - name: Prepare the demo project
        env:
          OS_CLOUD: devstack-admin
        run: |
          openstack flavor create --vcpus 2 --ram 2560 --disk 12 talos
          openstack role add --user demo --project demo load-balancer_member
      - name: Test
        env:
          OS_CLOUD: devstack
          HATALOS_FLAVOR: talos
          HATALOS_OPERATOR_CIDR: 172.24.4.1
        run: make test-devstack
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: bin/lab-logs
