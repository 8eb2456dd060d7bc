# A tree's own Python. pinch runs these with the host's plain python3, which has no Salt.
.tree: &tree
  _modules/shop.py: |
    import logging

    import salt.utils.args
    import salt.utils.files
    import salt.utils.path
    import salt.utils.platform
    from salt.exceptions import CommandExecutionError

    log = logging.getLogger(__name__)
    __virtualname__ = "store"
    __func_alias__ = {"list_": "list"}


    def __virtual__():
        return __virtualname__ if __grains__["kernel"] == "Linux" and not salt.utils.platform.is_windows() else False


    def list_(*items, **more):
        "List things."
        log.trace("listing")
        return {"items": items, "more": salt.utils.args.clean_kwargs(**more), "job": more.get("__pub_fun")}


    def facts():
        with salt.utils.files.fopen("/scratch/stock") as stock:
            return [__opts__["id"], __grains__["os_family"], stock.read(), salt.utils.path.which("sh"), 1.5, None]


    def count():
        __context__["visits"] = __context__.get("visits", 0) + 1
        return __context__["visits"]


    def down(levels):
        if levels == 0:
            return __salt__["cmd.run"]("echo bottom")
        return __salt__["slsutil.renderer"](string="{{ salt['store.down'](%d) }}" % (levels - 1))


    def lookups():
        return ["test.ping" in __salt__, "store.count" in __salt__, "no.such" in __salt__, __utils__["sums.twice"](4)]


    def caught():
        try:
            __salt__["file.search"]("/scratch/missing", "a")
        except Exception:
            return "caught"


    def probe():
        __salt__["cmd.run"]("false")
        changes = __utils__["data.compare_dicts"]({"a": 1, "b": 1}, {"a": 2})
        return [__context__["retcode"], __utils__["path.which"]("sh"), changes]


    def refuse():
        raise CommandExecutionError("out of stock")


    def fail():
        __context__["retcode"] = 1
        return "failed politely"
  _modules/absent.py: |
    def __virtual__():
        return False, "not for this host"


    def ping():
        return True
  _modules/words.py: |
    WORD = "overridden"
  _modules/hashutil.py: |
    import words


    def md5_digest(text):
        return words.WORD
  _utils/sums.py: |
    def twice(number):
        return number * 2
  _grains/site.py: |
    def site(grains):
        return {"site": "north", "kernel_twice": grains["kernel"] * 2, "os_family": "Custom", "rack": "by python"}


    def broken():
        raise ValueError("no site database")
  _renderers/shout.py: |
    def render(data, saltenv="base", sls="", argline="", **kwargs):
        return {name.upper(): {"test.nop": [{"name": f"{saltenv} {sls} {argline}"}]} for name in data}
  _states/shelf.py: |
    def stocked(name, items, sort=False):
        text = "\n".join(sorted(items) if sort else items)
        result = __states__["file.managed"](name, contents=text)
        result["comment"] = [f"{__low__['__id__']} in {__env__}, test={__opts__['test']}", result["comment"]]
        return result


    def mod_init(low):
        __context__.setdefault("opened by", []).append(low["__id__"])
        return True


    def open_(name, **kwargs):
        return {"name": name, "result": True, "changes": {}, "comment": "Already open", "hours": 8}


    def mod_watch(name, sfun, **kwargs):
        result = None if __opts__["test"] else True
        watched = [chunk["__id__"] for chunk in kwargs["__reqs__"]["watch"]]
        changes = {"reopened": sfun, "watched": watched, "opened by": __context__["opened by"]}
        return {"name": name, "result": result, "changes": changes, "comment": "Reopened"}


    def falls(name):
        return {}["missing"]


    __func_alias__ = {"open_": "open"}

modules-and-grains:
  states: *tree
  files: {stock: "café\n"}
  config: {grains: {rack: by hand}}
  calls:
    - saltutil.sync_all
    - saltutil.sync_modules
    - store.list a 2 colour=red
    - store.fail
    - store.probe
    - {call: store.refuse, out: default, stderr: true}
    - {call: absent.ping, out: default, stderr: true}
    - sys.doc store.list
    - sys.list_functions store
    - grains.item site kernel_twice os_family rack
    - >-
      slsutil.renderer default_renderer=jinja string="{{ [salt['store.facts'](), salt.store.count(), salt.store.count(),
      salt['store.down'](3), salt['store.lookups'](), salt['store.caught'](), salt['hashutil.md5_digest']('a'),
      'store.count' in salt, 'absent.ping' in salt] | json }}"

syncing-as-a-state:
  states: *tree
  runs: [dry, real]
  unforeseen: [again, none]
  sls: |
    modules: saltutil.sync_modules
    rest:
      saltutil.sync_all: [{refresh: true}, {require: [modules]}]
    again: saltutil.sync_all
    none: saltutil.sync_grains

states-and-renderers:
  states:
    <<: *tree
    top.sls: "base: {'*': [shelves, made, loud]}\n"
    shelves.sls: |
      /scratch/shelf:
        shelf.stocked: [{items: [b, {{ grains.site }}, a]}, {sort: true}]
      door:
        shelf.open: [{watch: [{shelf: /scratch/shelf}]}]
      skipped:
        shelf.falls: [{onlyif: [{fun: file.file_exists, path: /nowhere}]}]
      probed:
        shelf.falls: [{onlyif: [{fun: store.probe}]}]
      falls:
        shelf.falls: []
      /scratch/from-template:
        file.managed: [{source: salt://template.py}, {template: py}, {context: {word: hello}}]
    template.py: |
      def run():
          return f"{context['word']} {grains['site']} {__salt__['test.echo']('again')}\n"
    made.sls: |
      #!py
      def run():
          return {f"made-{n}": {"test.nop": [{"name": f"{__sls__} {__env__} {grains['id']}"}]} for n in range(2)}
    loud.sls: "#!yaml|shout with arguments\n[quiet]\n"
  differences:
    - at: "* > falls > comment"
      reason: The traceback starts at the state's own frame.
      matches: '(?s)An exception occurred in this state: Traceback.*shelf.py", line \d+, in falls.*KeyError: .missing.'

real-pillar-values:
  pillar: "password: hunter2\n"
  runs: [real]
  sls: |
    #!py
    def run():
        text = f"{__pillar__['password']} {__salt__['pillar.get']('password')}"
        return {"/scratch/secret": {"file.managed": [{"contents": text}]}}
  differences:
    - at: real > files > secret > content
      reason: Salt hands Python code a masked value, which then reaches the file.
      pinch: "hunter2 hunter2\n"
