// What JupyterLab loads: a module-federation container, written out so that nothing has to be built.
// `init` is given the packages that JupyterLab shares, by name and version. `get` gives a factory of the plugins.

(() => {
  const folder = new URL(".", document.currentScript.src);
  let packages;

  // Those used here are singletons, which must be the copy that JupyterLab itself has loaded.
  async function shared(name) {
    const versions = Object.values(packages[name]);
    return (await (versions.find((each) => each.loaded) ?? versions[0]).get())();
  }

  async function plugin(file) {
    return (await import(new URL(file, folder))).default(shared);
  }

  (window._JUPYTERLAB ??= {}).kernelscope = {
    init(scope) {
      packages = scope;
    },
    async get() {
      const plugins = await Promise.all(["highlighting.js", "outputs.js"].map(plugin));
      return () => plugins;
    },
  };
})();
