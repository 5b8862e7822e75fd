<net name="legacy-iterator" version="6" batch="1">
<layers>
<layer id="0" name="x" type="Input" precision="FP32"><output><port id="0"><dim>1</dim><dim>6</dim><dim>4</dim></port></output></layer>
<layer id="1" name="h" type="Memory" precision="FP32"><data id="r" index="1" size="2"/><output><port id="0"><dim>1</dim><dim>1</dim><dim>4</dim></port></output></layer>
<layer id="2" name="loop" type="TensorIterator" precision="FP32"><input><port id="0"><dim>1</dim><dim>6</dim><dim>4</dim></port><port id="1"><dim>1</dim><dim>1</dim><dim>4</dim></port></input><output><port id="2"><dim>1</dim><dim>6</dim><dim>4</dim></port></output>
<port_map>
<input external_port_id="0" internal_layer_id="0" internal_port_id="0" axis="1" start="0" end="-1" stride="1"/>
<input external_port_id="1" internal_layer_id="1" internal_port_id="1"/>
<output external_port_id="2" internal_layer_id="1" internal_port_id="2" axis="1"/>
</port_map>
<back_edges><edge from-layer="1" from-port="2" to-layer="1" to-port="1"/></back_edges>
<body><layers>
<layer id="0" name="act" type="ReLU" precision="FP32"><input><port id="0"><dim>1</dim><dim>1</dim><dim>4</dim></port></input><output><port id="1"><dim>1</dim><dim>1</dim><dim>4</dim></port></output></layer>
<layer id="1" name="sum" type="Eltwise" precision="FP32"><data operation="sum"/><input><port id="0"><dim>1</dim><dim>1</dim><dim>4</dim></port><port id="1"><dim>1</dim><dim>1</dim><dim>4</dim></port></input><output><port id="2"><dim>1</dim><dim>1</dim><dim>4</dim></port></output></layer>
</layers>
<edges>
<edge from-layer="0" from-port="1" to-layer="1" to-port="0"/>
</edges></body></layer>
<layer id="3" name="to" type="Const" precision="I64"><output><port id="0"><dim>2</dim></port></output><blobs><custom offset="16" size="16"/></blobs></layer>
<layer id="4" name="flat" type="Reshape" precision="FP32"><input><port id="0"><dim>1</dim><dim>6</dim><dim>4</dim></port><port id="1"><dim>2</dim></port></input><output><port id="2"><dim>1</dim><dim>24</dim></port></output></layer>
</layers>
<edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="4" to-port="0"/>
<edge from-layer="3" from-port="0" to-layer="4" to-port="1"/>
</edges>
</net>
