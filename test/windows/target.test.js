import t from 'tap';
import { tagHintOf } from '#dist/images/tagged.js';
import { parseConfig } from '#dist/index.js';
import { readRuntimeClass } from '#dist/kube/runtime-class.js';
import { canRun } from '#dist/windows/compatibility.js';
import { Releases } from '#dist/windows/releases.js';
import { targetOf } from '#dist/windows/target.js';
import { BUILD, HYPERV, OS, PROCESS, runtimeClass } from '../support/objects.js';

const releases = new Releases();

await t.test('spellings of a build', async (t) => {
  for (const spelling of ['2019', 'ltsc2019', '1809', '17763', '10.0.17763', '10.0.17763.805', 'Windows Server 2019']) {
    t.equal(releases.parse(spelling), 17763, spelling);
  }
  for (const spelling of ['', '2020', '10.0', '10.0.x', '11.0.17763', 'constructor']) {
    t.equal(releases.parse(spelling), undefined, spelling);
  }
  t.equal(releases.parse('20H2'), 19042);
});

await t.test('which containers a host runs', async (t) => {
  const builds = [14393, 17763, 19041, 20348, 25398, 26100, 26200];
  const runs = (host, isolation) => builds.filter((container) => canRun(host, container, isolation));
  t.strictSame(runs(17763, 'process'), [17763]);
  t.strictSame(runs(19041, 'process'), [19041]);
  t.strictSame(runs(20348, 'process'), [20348]);
  t.strictSame(runs(25398, 'process'), [20348, 25398]);
  t.strictSame(runs(26100, 'process'), [20348, 25398, 26100]);
  t.strictSame(runs(26200, 'process'), [20348, 25398, 26100, 26200]);
  t.strictSame(runs(20348, 'hyperv'), [14393, 17763, 19041, 20348]);
});

await t.test("a class's host OS, isolation and build, each with its source; ? marks a hint", async (t) => {
  const { windows } = parseConfig({
    windows: { handlers: { legacy: { build: 'ltsc2019', isolation: 'hyperv' } }, releases: { insider: '10.0.27000' } },
  });
  const on2022 = { nodeSelector: { [BUILD]: '10.0.20348' } };
  // prettier-ignore
  const table = [
    [['windows-2022'], 'windows handler, process handler, 20348? name'],
    [['windows2019', 'docker'], 'windows? name, process? default, 17763? name'],
    [['win-ltsc2025', 'x'], 'windows? name, process? default, 26100? name'],
    [['windows-insider'], 'windows handler, process handler, 27000? name'],
    [['windows-2019-2022'], 'windows handler, process handler'],
    [['windows-2019', PROCESS, on2022], 'windows handler, process handler, 20348 nodeSelector'],
    [['a', HYPERV, on2022], 'windows handler, hyperv handler'],
    [['a', `${HYPERV}-19041`, on2022], 'windows handler, hyperv handler, 19041 handler'],
    [['a', 'containerd-hyperv-17763'], 'windows handler, hyperv handler, 17763 handler'],
    [['windows-2022', 'legacy'], 'windows configuration, hyperv configuration, 17763 configuration'],
    [['a', 'legacy', { build: '2025', isolation: 'process' }], 'windows annotation, process annotation, 26100 annotation'],
    [['pool-2022', 'x', { nodeSelector: { [OS]: 'windows' } }], 'windows nodeSelector, process? default, 20348? name'],
    [['windows-tools', 'runc', { nodeSelector: { [OS]: 'linux' } }], 'linux nodeSelector'],
    ...['kata-2022', 'ubuntu-2004', 'darwin-2019', 'hyperv-kata', 'wine', 'cloud-hypervisor'].map((name) => [[name, name], '']),
  ];
  for (const [args, expected] of table) {
    const { hostOs, isolation, build } = targetOf(readRuntimeClass(runtimeClass(...args)), windows);
    const parts = [hostOs, isolation, build].filter(Boolean);
    t.equal(
      parts.map(({ value, source, declared }) => `${value}${declared ? '' : '?'} ${source}`).join(', '),
      expected,
    );
  }
  t.match(targetOf(readRuntimeClass(runtimeClass('a', 'runhcs-lcow')), windows), {
    hostOs: { value: 'windows' },
    containerOs: { value: 'linux' },
  });
});

await t.test('the release that a tag names', async (t) => {
  for (const [repository, tag, build] of [
    ['app', '4.8-windowsservercore-ltsc2022', 20348],
    ['app', '8.0-nanoserver-1809', 17763],
    ['app', '1.2-windows-2019', 17763],
    ['app', 'v1-win2022', 20348],
    ['app', 'nanoserver-20H2', 19042],
    ['windows/servercore', '2004', 19041],
    ['app', '10.0.20348.2700-amd64', 20348],
    ['mssql/server', '2019-latest', undefined],
    ['app', 'ubuntu-2004', undefined],
    ['dotnet/sdk', '10.0.100', undefined],
    ['app', 'build-17763', undefined],
  ]) {
    t.equal(tagHintOf(`${repository}:${tag}`, releases)?.build, build, tag);
  }
  t.equal(tagHintOf('app:1-windows-insider', new Releases([['insider', 27000]]))?.build, 27000);
});
