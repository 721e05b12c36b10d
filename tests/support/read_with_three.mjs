// node read_with_three.mjs FILE SECONDS... prints, as JSON, what three.js shows of a glb or an FBX.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

// Only `require` heeds NODE_PATH.
const home = dirname(dirname(createRequire(import.meta.url).resolve("three")));
const load = (path) => import(pathToFileURL(join(home, path)));
globalThis.self = globalThis.window = globalThis;
const THREE = await load("build/three.module.js");

// Node decodes no image, so a texture keeps only its address.
THREE.TextureLoader.prototype.load = (url, onLoad) => {
  const texture = Object.assign(new THREE.Texture(), { url });
  onLoad?.(texture);
  return texture;
};

async function open(path) {
  const data = new Uint8Array(readFileSync(path)).buffer;
  if (path.endsWith(".fbx")) {
    const { FBXLoader } = await load("examples/jsm/loaders/FBXLoader.js");
    const scene = new FBXLoader().parse(data, "");
    return { scene, animations: scene.animations, metres: scene.userData.unitScaleFactor / 100 };
  }
  const { GLTFLoader } = await load("examples/jsm/loaders/GLTFLoader.js");
  return { ...(await new GLTFLoader().parseAsync(data, "")), metres: 1 };
}

const [path, ...times] = process.argv.slice(2);
const { scene, animations, metres } = await open(path);
const nodes = [];
scene.traverse((node) => nodes.push(node));
const meshes = nodes.filter((node) => node.isMesh);

const mixer = new THREE.AnimationMixer(scene);
function pointsAt(seconds) {
  for (const clip of animations) {
    const action = mixer.clipAction(clip).reset().setLoop(THREE.LoopOnce).play();
    action.clampWhenFinished = true;
  }
  mixer.setTime(Number(seconds));
  scene.updateMatrixWorld(true);
  return meshes.flatMap((mesh) =>
    Array.from({ length: mesh.geometry.attributes.position.count }, (_, index) => {
      const { x, y, z } = mesh.localToWorld(mesh.getVertexPosition(index, new THREE.Vector3()));
      return [x * metres, -z * metres, y * metres]; // in Blender's axes
    }),
  );
}

const textures = {};
for (const { name, map } of meshes.flatMap((mesh) => mesh.material)) {
  if (/^(blob|data):/.test(map?.url) && path.endsWith(".fbx")) {
    textures[name] = Buffer.from(await (await fetch(map.url)).arrayBuffer()).toString("base64");
  }
}

process.stdout.write(
  JSON.stringify({
    clips: Object.fromEntries(animations.map((clip) => [clip.name, clip.duration])),
    extras: Object.fromEntries(nodes.map((node) => [node.userData.name ?? node.name, node.userData])),
    points: times.map(pointsAt),
    textures,
  }),
);
